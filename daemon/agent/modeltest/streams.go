package modeltest

import "fmt"

func streamMessages(a *answer) {
	usage := object{"input_tokens": InputTokens, "cache_read_input_tokens": CachedTokens, "cache_creation_input_tokens": 0, "output_tokens": 1}
	a.send(object{"type": "message_start", "message": object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": []any{}, "usage": usage}})
	index, stop := 0, "end_turn"
	begin := func(block object) {
		a.send(object{"type": "content_block_start", "index": index, "content_block": block})
	}
	delta := func(kind, key, value string) object {
		return object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, key: value}}
	}
	end := func() {
		a.send(object{"type": "content_block_stop", "index": index})
		index++
	}
	if a.Thinking != "" {
		begin(object{"type": "thinking", "thinking": "", "signature": ""})
		a.send(delta("thinking_delta", "thinking", a.Thinking))
		a.send(delta("signature_delta", "signature", "c2lnbmVk"))
		end()
	}
	if a.Text != "" || a.Hang {
		begin(object{"type": "text", "text": ""})
		if !a.sendText(func(word string) object { return delta("text_delta", "text", word) }) {
			return
		}
		end()
	}
	if a.call != nil {
		begin(object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.Name, "input": object{}})
		a.send(delta("input_json_delta", "partial_json", encode(a.call.Input)))
		end()
		stop = "tool_use"
	}
	a.send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	a.send(object{"type": "message_stop"})
}

func streamResponses(a *answer) {
	response := object{"id": "resp_" + a.id, "model": a.model, "created_at": 1}
	a.send(object{"type": "response.created", "response": response})
	var output []object
	mark := func(stage string, item object) {
		a.send(object{"type": "response.output_item." + stage, "output_index": len(output), "item": item})
		if stage == "done" {
			output = append(output, item)
		}
	}
	if a.Thinking != "" {
		item := object{"type": "reasoning", "id": "rs_" + a.id, "summary": []any{}}
		mark("added", item)
		a.send(object{"type": "response.reasoning_summary_text.delta", "item_id": item["id"], "output_index": len(output), "summary_index": 0, "delta": a.Thinking})
		item["summary"] = []object{{"type": "summary_text", "text": a.Thinking}}
		mark("done", item)
	}
	if a.Text != "" || a.Hang {
		item := object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": []any{}}
		mark("added", item)
		if !a.sendText(func(word string) object {
			return object{"type": "response.output_text.delta", "item_id": item["id"], "output_index": len(output), "content_index": 0, "delta": word}
		}) {
			return
		}
		item["content"] = []object{{"type": "output_text", "text": a.Text, "annotations": []any{}}}
		mark("done", item)
	}
	if a.call != nil {
		item := object{"type": "function_call", "id": "fc_" + a.id, "call_id": "call_" + a.id, "name": a.call.Name, "status": "completed"}
		if text, freeForm := a.call.Input.(string); freeForm {
			item["type"], item["input"] = "custom_tool_call", text
		} else {
			item["arguments"] = encode(a.call.Input)
		}
		if a.call.Namespace != "" {
			item["namespace"] = a.call.Namespace
		}
		mark("added", item)
		mark("done", item)
	}
	response["status"], response["output"] = "completed", output
	response["usage"] = object{
		"input_tokens": InputTokens + CachedTokens, "input_tokens_details": object{"cached_tokens": CachedTokens},
		"output_tokens": OutputTokens, "total_tokens": InputTokens + CachedTokens + OutputTokens,
	}
	a.send(object{"type": "response.completed", "response": response})
}

func streamChat(a *answer) {
	chunk := func(delta object, finish any) object {
		return object{"id": "chatcmpl-" + a.id, "object": "chat.completion.chunk", "created": 1, "model": a.model,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}
	}
	a.send(chunk(object{"role": "assistant"}, nil))
	if a.Thinking != "" {
		a.send(chunk(object{"reasoning_content": a.Thinking}, nil))
	}
	if !a.sendText(func(word string) object { return chunk(object{"content": word}, nil) }) {
		return
	}
	finish := "stop"
	if a.call != nil {
		function := object{"name": a.call.Name, "arguments": encode(a.call.Input)}
		a.send(chunk(object{"tool_calls": []object{{"index": 0, "id": "call_" + a.id, "type": "function", "function": function}}}, nil))
		finish = "tool_calls"
	}
	last := chunk(object{}, finish)
	last["usage"] = object{
		"prompt_tokens": InputTokens + CachedTokens, "prompt_tokens_details": object{"cached_tokens": CachedTokens},
		"completion_tokens": OutputTokens, "total_tokens": InputTokens + CachedTokens + OutputTokens,
	}
	a.send(last)
	fmt.Fprint(a.w, "data: [DONE]\n\n")
}
