import { useQuery, useQueryClient } from "@tanstack/preact-query";
import { Pencil, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { FormDialog } from "../../ui/Dialog";
import { Notice } from "../../ui/Marks";
import { Menu, MenuItem } from "../../ui/Menu";
import { Loaded } from "../../ui/States";
import type { Local } from "../connection";
import type { Settings } from "../schema";
import { connection } from "../state";

const queryKey = ["settings"];

export function WithSettings({ children }: { children: (settings: Settings) => ComponentChildren }) {
  const query = useQuery({ queryKey, queryFn: () => body(connection.local.GET("/api/internal/machine/settings")) });
  return (
    <>
      {query.data?.problem && (
        <Notice tone="bad">Nothing can be changed until the profile is put right: {query.data.problem}</Notice>
      )}
      <Loaded query={query}>{children}</Loaded>
    </>
  );
}

/** Makes a change, whose answer is the new settings. */
export function useChange() {
  const cache = useQueryClient();
  return async (call: (local: Local) => Promise<{ data?: Settings }>) => {
    cache.setQueryData(queryKey, await body(call(connection.local)));
  };
}

export const named = (name: string) => ({ path: { name } });

/** One route both adds and changes, so a name that is taken would change that entry. */
export function unused(name: string, entries: { name: string }[]): string {
  if (entries.some((entry) => entry.name.toLowerCase() === name.toLowerCase()))
    throw new Error(`There is one named ${name} already. Edit that, or choose another name.`);
  return name;
}

interface EntryMenuProps {
  name: string;
  onEdit: () => void;
  remove?: (local: Local) => Promise<{ data?: Settings }>;
  /** What removing is called, and what it loses. */
  verb?: string;
  loses: string;
  children?: ComponentChildren;
}

export function EntryMenu({ name, onEdit, remove, verb = "Remove", loses, children }: EntryMenuProps) {
  const change = useChange();
  const [removing, setRemoving] = useState(false);
  return (
    <>
      <Menu label={`Actions for ${name}`}>
        <MenuItem icon={Pencil} onClick={onEdit}>
          Edit…
        </MenuItem>
        {children}
        {remove && (
          <MenuItem icon={Trash2} danger onClick={() => setRemoving(true)}>
            {verb}…
          </MenuItem>
        )}
      </Menu>
      {removing && remove && (
        <FormDialog
          title={`${verb} ${name}?`}
          action={verb}
          danger
          onClose={() => setRemoving(false)}
          onSubmit={() => change(remove)}
        >
          <p>{loses}</p>
        </FormDialog>
      )}
    </>
  );
}
