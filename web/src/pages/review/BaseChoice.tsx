import { ChevronDown } from "lucide-preact";
import { useState } from "preact/hooks";
import { useGet } from "../../api/queries";
import type { Base } from "../../api/schema";
import type { Place } from "../../app/paths";
import { FormDialog } from "../../ui/Dialog";
import { Choices, Field } from "../../ui/Form";
import { Time } from "../../ui/Marks";
import { Menu, MenuItem } from "../../ui/Menu";
import type { Sides } from "./useReview";

const short = (name = "") => (/^[\da-f]{12,}$/.test(name) ? name.slice(0, 8) : name);

export function describeBase(base: Base | undefined): string {
  switch (base?.kind) {
    case "head":
      return "the last commit";
    case "ref":
      return short(base.name);
    case "merge_base":
      return `the fork from ${short(base.name)}`;
    case "point":
      return `point ${short(base.name)}`;
    case "empty":
      return "the beginning";
    default:
      return "…";
  }
}

interface BaseChoiceProps {
  place: Place;
  sides: Sides;
  base: Base | undefined;
  /** Whose work the review was opened for. */
  agent?: string;
  onChoose: (sides: Sides) => void;
}

export function BaseChoice({ place, sides, base, agent, onChoose }: BaseChoiceProps) {
  const [typing, setTyping] = useState(false);
  const text = sides.to
    ? agent
      ? `One turn of ${agent}`
      : `From ${describeBase(base)} to ${short(sides.to)}`
    : agent && /^[\da-f]{40}/.test(sides.base ?? "")
      ? `Since ${agent} began`
      : `Since ${describeBase(base)}`;
  return (
    <>
      <Menu
        tone={undefined}
        class="base-choice"
        text={
          <>
            <span class="clip">{base ? text : "Choose a base"}</span>
            <ChevronDown />
          </>
        }
      >
        <MenuItem onClick={() => onChoose({})}>Uncommitted changes</MenuItem>
        <MenuItem onClick={() => setTyping(true)}>Since a branch, tag or commit…</MenuItem>
        <RecentPoints place={place} onChoose={onChoose} />
      </Menu>
      {typing && (
        <FormDialog
          title="Compare with"
          action="Compare"
          onClose={() => setTyping(false)}
          onSubmit={async (values) => onChoose({ [values.text("how")]: values.text("ref") })}
        >
          <Field label="Branch, tag or commit">
            <input
              name="ref"
              required
              defaultValue={sides.base ?? sides.merge_base ?? "main"}
              autocapitalize="none"
              spellcheck={false}
            />
          </Field>
          <Choices
            one
            label="Starting at"
            name="how"
            options={[
              {
                value: "merge_base",
                label: "Where this branch left it",
                hint: "as a pull request shows it",
                checked: true,
              },
              { value: "base", label: "Its latest state" },
            ]}
          />
        </FormDialog>
      )}
    </>
  );
}

function RecentPoints({ place, onChoose }: Pick<BaseChoiceProps, "place" | "onChoose">) {
  const points = useGet("/machines/{machine}/folders/{folder}/points", { path: place }).data?.points?.slice(0, 8) ?? [];
  return (
    <>
      {points.length > 0 && <hr />}
      {points.map(({ id, label, created }) => (
        <MenuItem key={id} onClick={() => onChoose({ point: id })}>
          <span class="clip grow">{label || `Point ${short(id)}`}</span>
          <span class="muted small">
            <Time at={created} />
          </span>
        </MenuItem>
      ))}
    </>
  );
}
