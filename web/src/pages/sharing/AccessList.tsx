import { Avatar } from "../../ui/Marks";
import { Row, Rows } from "../../ui/Page";
import { useAction } from "../../ui/Toasts";

export interface Holder<Level> {
  id: string;
  name: string;
  agent?: boolean;
  detail?: string;
  level: Level | undefined;
  /** The levels that it cannot have. */
  barred?: Level[];
}

interface AccessListProps<Level extends string> {
  holders: Holder<Level>[];
  levels: readonly (readonly [Level, string])[];
  /** What to call having no level. */
  none?: string;
  onChange: (id: string, level: Level | undefined) => Promise<unknown>;
}

/** Who has how much access to something. A choice takes effect at once. */
export function AccessList<Level extends string>({
  holders,
  levels,
  none = "No access",
  onChange,
}: AccessListProps<Level>) {
  const change = useAction(([id, level]: [string, Level | undefined]) => onChange(id, level));
  const pending = change.isPending ? change.variables : undefined;
  return (
    <Rows>
      {holders.map(({ id, name, agent, detail, level, barred }) => (
        <Row key={id} lead={<Avatar name={name} agent={agent} />} title={name} detail={detail}>
          <select
            aria-label={`Access for ${name}`}
            value={(pending?.[0] === id ? pending[1] : level) ?? ""}
            onChange={(event) => change.mutate([id, (event.currentTarget.value || undefined) as Level | undefined])}
          >
            <option value="">{none}</option>
            {levels.map(
              ([value, label]) =>
                !barred?.includes(value) && (
                  <option key={value} value={value}>
                    {label}
                  </option>
                ),
            )}
          </select>
        </Row>
      ))}
    </Rows>
  );
}
