import { CalendarClock, Plus, Repeat } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { useApi, useGet, usePages, useRefresh } from "../../api/queries";
import type { Schedule } from "../../api/schema";
import { queryString } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button, Segments } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { moment, visible } from "../../ui/format";
import { Badge } from "../../ui/Marks";
import { Page, Row, Rows } from "../../ui/Page";
import { Empty, Loaded, MorePages } from "../../ui/States";
import { useAction } from "../../ui/Toasts";

export default function SchedulesPage() {
  const { to } = useWorkspace();
  const {
    query: { show = "" },
    route,
  } = useLocation();
  const [creating, setCreating] = useState(false);
  const pages = usePages("/schedules", { query: { all: show === "all", limit: 100 } });
  return (
    <Page
      title="Schedules"
      actions={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New schedule
        </Button>
      }
    >
      <div class="stack">
        <div>
          <Segments
            label="Show"
            value={show}
            options={[
              ["", "Upcoming"],
              ["all", "All"],
            ]}
            onChange={(next) => route(to.schedules() + queryString({ show: next }))}
          />
        </div>
        <Loaded query={pages}>
          {(all) =>
            all[0]?.schedules.length === 0 ? (
              <Empty icon={CalendarClock} title="Nothing is scheduled">
                A schedule sends an agent a message once, or again and again.
              </Empty>
            ) : (
              <Rows>
                {all
                  .flatMap((page) => page.schedules)
                  .map((schedule) => (
                    <ScheduleRow key={schedule.id} schedule={schedule} />
                  ))}
              </Rows>
            )
          }
        </Loaded>
        <MorePages query={pages} />
      </div>
      {creating && <NewSchedule onClose={() => setCreating(false)} />}
    </Page>
  );
}

export function ScheduleRow({
  schedule: { id, agent, owner, text, cron, time_zone, status, next, last, detail },
}: {
  schedule: Schedule;
}) {
  const api = useApi();
  const refresh = useRefresh();
  const { me } = useWorkspace();
  const params = { path: { id } };
  const decide = useAction((yes: boolean) =>
    (yes ? api.POST("/schedules/{id}/approve", { params }) : api.DELETE("/schedules/{id}", { params })).then(() =>
      refresh("/schedules", "/inbox"),
    ),
  );
  const mine = status === "pending" && owner.id === me.id;
  const when = next ? `next ${moment(next)}` : (detail ?? (last && `ran ${moment(last)}`));
  return (
    <Row
      icon={cron ? Repeat : CalendarClock}
      title={<span class="whole">{visible(text)}</span>}
      detail={
        <span class="whole">
          {agent.name}
          {cron && (
            <>
              {" "}
              · <code>{cron}</code> in {time_zone}
            </>
          )}
          {when && ` · ${when}`}
        </span>
      }
    >
      {mine && (
        <Button tone="primary" compact single disabled={decide.isPending} onClick={() => decide.mutate(true)}>
          Approve
        </Button>
      )}
      {status === "pending" && !mine && <Badge tone="warn">Waits for {owner.name}</Badge>}
      {status === "done" || status === "cancelled" ? (
        <Badge>{status === "done" ? "Done" : "Cancelled"}</Badge>
      ) : (
        <Button compact single disabled={decide.isPending} onClick={() => decide.mutate(false)}>
          {mine ? "Refuse" : "Cancel"}
        </Button>
      )}
    </Row>
  );
}

function NewSchedule({ onClose }: { onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const [kind, setKind] = useState<"cron" | "once">("cron");
  const agents = useGet("/agents").data?.agents ?? [];
  return (
    <FormDialog
      title="New schedule"
      action="Create"
      onClose={onClose}
      onSubmit={async (values) => {
        await api.POST("/schedules", {
          body: {
            agent: values.text("agent"),
            text: values.text("text"),
            cron: values.text("cron"),
            at: values.text("at").replace("T", " "),
            time_zone: values.text("zone"),
          },
        });
        await refresh("/schedules");
      }}
    >
      <Field label="Message">
        <textarea name="text" required rows={3} placeholder="Update the dependencies and run the tests" />
      </Field>
      <Field label="Agent">
        <select name="agent" required>
          {agents.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      <div>
        <Segments
          label="How often"
          value={kind}
          options={[
            ["cron", "Repeating"],
            ["once", "Once"],
          ]}
          onChange={setKind}
        />
      </div>
      <div class="columns">
        {kind === "cron" ? (
          <Field key="cron" label="Cron line" hint="Minute, hour, day, month, weekday.">
            <input class="mono" name="cron" required defaultValue="0 9 * * mon-fri" autocapitalize="none" />
          </Field>
        ) : (
          <Field key="at" label="Time">
            <input name="at" type="datetime-local" required />
          </Field>
        )}
        <Field label="Time zone">
          <input name="zone" required defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone} />
        </Field>
      </div>
    </FormDialog>
  );
}
