import { FolderUp, Pencil, Plus, Sparkles, Trash2 } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { useRef, useState } from "preact/hooks";
import { sameName, standsFor } from "../../api/names";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { SkillFile } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { asSaved, Document, isEditable, textOf } from "../../ui/Document";
import { Field } from "../../ui/Form";
import { visible } from "../../ui/format";
import { Time } from "../../ui/Marks";
import { Page, Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { useAction } from "../../ui/Toasts";
import { bytesOf, mainFile, pickedFolder, skillFile } from "./files";

export default function SkillsPage() {
  const { skill } = useRoute().params;
  return skill ? <Skill key={skill} name={skill} /> : <Skills />;
}

function usePutSkill() {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  return async (skill: string, files: SkillFile[]) => {
    await api.PUT("/skills/{skill}", { params: { path: { skill } }, body: { files } });
    await refresh("/skills", "/skills/{skill}");
    route(to.skills(skill));
  };
}

function Skills() {
  const { to } = useWorkspace();
  const put = usePutSkill();
  const skills = useGet("/skills");
  const picker = useRef<HTMLInputElement>(null);
  const [creating, setCreating] = useState(false);
  function create(name: string, files: SkillFile[]) {
    if (skills.data?.skills.some((skill) => sameName(skill.name, name)))
      throw new Error(`There is a skill named ${name} already. Edit that one, or use another name.`);
    return put(name, files);
  }
  const upload = useAction((picked: File[]) => pickedFolder(picked).then(({ name, files }) => create(name, files)));
  return (
    <Page
      title="Skills"
      actions={
        <>
          <Button
            class="wide-only"
            tone="quiet"
            icon={FolderUp}
            busy={upload.isPending}
            onClick={() => picker.current?.click()}
          >
            Upload a folder
          </Button>
          <input
            ref={picker}
            type="file"
            hidden
            {...{ webkitdirectory: true }}
            onChange={({ currentTarget }) => {
              upload.mutate(Array.from(currentTarget.files ?? []));
              currentTarget.value = "";
            }}
          />
          <Button icon={Plus} onClick={() => setCreating(true)}>
            New skill
          </Button>
        </>
      }
    >
      <Loaded query={skills}>
        {({ skills: all }) =>
          all.length === 0 ? (
            <Empty icon={Sparkles} title="No skills yet">
              A skill is a folder with a SKILL.md. It teaches an agent one job, whichever runtime that has.
            </Empty>
          ) : (
            <Rows>
              {all.map(({ id, name, description, author }) => (
                <Row key={id} icon={Sparkles} title={name} detail={description} href={to.skills(name)}>
                  <span class="muted small wide-only">{author.name}</span>
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {creating && (
        <FormDialog
          wide
          title="New skill"
          action="Create"
          onClose={() => setCreating(false)}
          onSubmit={async (values) => {
            const text = `---\nname: ${values.text("name")}\ndescription: ${JSON.stringify(values.text("description"))}\n---\n\n${values.text("text")}\n`;
            await create(values.text("name"), [await skillFile(mainFile, new Blob([text]))]);
          }}
        >
          <Field label="Name">
            <input name="name" required placeholder="release-notes" autocomplete="off" autocapitalize="none" />
          </Field>
          <Field label="When should an agent use it?">
            <input name="description" required autocomplete="off" />
          </Field>
          <Field label="Instructions">
            <textarea class="mono" name="text" required rows={12} />
          </Field>
        </FormDialog>
      )}
    </Page>
  );
}

function Skill({ name }: { name: string }) {
  const api = useApi();
  const refresh = useRefresh();
  const { me, to } = useWorkspace();
  const { route } = useLocation();
  const put = usePutSkill();
  const params = { path: { skill: name } };
  const folder = useGet("/skills/{skill}", params);
  const listed = useGet("/skills").data?.skills.find((skill) => standsFor(name, skill));
  const own = listed?.author.id === me.id;
  const [editing, setEditing] = useState<SkillFile>();
  const [deleting, setDeleting] = useState(false);
  return (
    <Page
      title={name}
      detail={
        listed && (
          <>
            by {listed.author.name} · <Time at={listed.updated} />
          </>
        )
      }
      actions={own && <Button tone="quiet" icon={Trash2} label="Delete the skill" onClick={() => setDeleting(true)} />}
    >
      <Loaded query={folder}>
        {({ files }) =>
          files
            .toSorted((a, b) => Number(b.path === mainFile) - Number(a.path === mainFile))
            .map((file) => {
              const text = textOf(bytesOf(file));
              return (
                <Section
                  key={file.path}
                  title={visible(file.path)}
                  actions={
                    own &&
                    isEditable(text) && (
                      <Button tone="quiet" icon={Pencil} onClick={() => setEditing(file)}>
                        Edit
                      </Button>
                    )
                  }
                >
                  {text === undefined ? (
                    <p class="card padded muted">It is a binary file.</p>
                  ) : (
                    <Document path={file.path} text={text} />
                  )}
                </Section>
              );
            })
        }
      </Loaded>
      {editing && (
        <FormDialog
          wide
          title={`Edit ${editing.path}`}
          action="Save"
          onClose={() => setEditing(undefined)}
          onSubmit={async (values) => {
            const text = asSaved(values.exact("text"), textOf(bytesOf(editing)));
            const { content } = await skillFile(editing.path, new Blob([text]));
            await put(
              name,
              folder.data?.files.map((file) => (file.path === editing.path ? { ...file, content } : file)) ?? [],
            );
          }}
        >
          <Field label="Text">
            <textarea class="mono" name="text" rows={18} defaultValue={textOf(bytesOf(editing))} />
          </Field>
        </FormDialog>
      )}
      {deleting && (
        <FormDialog
          title={`Delete ${name}?`}
          action="Delete"
          danger
          onClose={() => setDeleting(false)}
          onSubmit={async () => {
            await api.DELETE("/skills/{skill}", { params });
            route(to.skills());
            await refresh("/skills");
          }}
        >
          <p>Your own agents lose it. Other people's keep the version that they have.</p>
        </FormDialog>
      )}
    </Page>
  );
}
