package agent

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

func processes() (all []member) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		const state, parent, session, start = 0, 1, 3, 19 // counted from the end of the name
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= start || fields[state] == "Z" {
			continue
		}
		m := member{pid: pid}
		m.parent, _ = strconv.Atoi(fields[parent])
		m.session, _ = strconv.Atoi(fields[session])
		m.start, _ = strconv.ParseInt(fields[start], 10, 64)
		all = append(all, m)
	}
	return all
}

func marked(pid int, mark string) bool {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.HasPrefix(env, []byte(mark)) || bytes.Contains(env, []byte("\x00"+mark))
}
