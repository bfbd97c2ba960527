// The daemon never gives back what could be a secret, so these fields start empty and send only what changes.
import { Choices, Field, type Values } from "../../ui/Form";
import { count } from "../../ui/format";
import { linesOf, parsePairs } from "./pairs";

const kinds = {
  env: { label: "Variables", separator: "=", example: "NAME=value" },
  headers: { label: "Headers", separator: ":", example: "Authorization: Bearer …" },
} as const;

type Kind = keyof typeof kinds;

export function PairFields({ kind, saved = [] }: { kind: Kind; saved?: string[] }) {
  const { label, example } = kinds[kind];
  return (
    <>
      {saved.length > 0 && (
        <Choices
          label={`Keep these ${label.toLowerCase()}`}
          name={`kept ${kind}`}
          options={saved.map((value) => ({ value, label: value, checked: true }))}
        />
      )}
      <Field label={saved.length > 0 ? "Add or replace" : label} hint="One a line. Values are not shown again.">
        <textarea class="mono" name={kind} rows={2} placeholder={example} spellcheck={false} />
      </Field>
    </>
  );
}

export function pairsOf(values: Values, kind: Kind, saved: string[] = []): Record<string, string | null> {
  const given = parsePairs(values.exact(kind), kinds[kind].separator);
  // A header that is given in another letter case is replaced, and must not be removed as well.
  const replaced = (name: string) =>
    kind === "headers" && Object.keys(given).some((other) => other.toLowerCase() === name.toLowerCase());
  const dropped = saved.filter((name) => !values.all(`kept ${kind}`).includes(name) && !replaced(name));
  return { ...Object.fromEntries(dropped.map((name) => [name, null])), ...given };
}

interface Command {
  program?: string;
  arguments: number;
}

export const describeCommand = ({ program, arguments: n }: Command) =>
  program && (n > 0 ? `${program} with ${count(n, "argument")}` : program);

export function CommandFields({ saved, required }: { saved?: Command; required?: boolean }) {
  const now = saved && describeCommand(saved);
  return (
    <>
      <Field label="Program">
        <input
          class="mono"
          name="program"
          required={required && !now}
          placeholder={saved?.program}
          spellcheck={false}
        />
      </Field>
      <Field label="Arguments" hint={`One a line, without quotes.${now ? ` With both empty, it stays ${now}.` : ""}`}>
        <textarea class="mono" name="arguments" rows={2} spellcheck={false} />
      </Field>
    </>
  );
}

/** Undefined leaves the saved command. */
export function commandOf(values: Values, saved?: Command): string[] | undefined {
  const rest = linesOf(values.exact("arguments"));
  if (!values.text("program") && rest.length === 0) return undefined;
  const program = values.text("program") || saved?.program;
  if (!program) throw new Error("Name the program that takes these arguments.");
  return [program, ...rest];
}
