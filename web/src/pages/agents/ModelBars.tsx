import type { TokenUsage } from "../../api/schema";
import { compact } from "../../ui/format";
import "./model-bars.css";

export const tokenKinds = [
  ["input", "Input", "info"],
  ["cached", "Cached input", "violet"],
  ["output", "Output", "accent"],
] as const;

const totalOf = ({ input, cached, output }: TokenUsage) => input + cached + output;

export function ModelBars({ models }: { models: TokenUsage[] }) {
  const most = Math.max(1, ...models.map(totalOf));
  return (
    <ul class="card padded stack model-bars">
      {models.map((model) => (
        <li key={model.model}>
          <div class="row">
            <span class="mono clip grow">{model.model || "other"}</span>
            <strong class="small">{compact(totalOf(model))}</strong>
          </div>
          <div
            class="bar"
            role="img"
            aria-label={tokenKinds.map(([kind, label]) => `${label}: ${model[kind]}`).join(", ")}
          >
            {tokenKinds.map(([kind, label, tone]) => (
              <span
                key={kind}
                class={`tone-${tone}`}
                title={`${label}: ${compact(model[kind])}`}
                style={{ width: `${(100 * model[kind]) / most}%` }}
              />
            ))}
          </div>
        </li>
      ))}
    </ul>
  );
}
