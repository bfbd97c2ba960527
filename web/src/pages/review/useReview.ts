import { useQuery } from "@tanstack/preact-query";
import { useCallback, useEffect, useMemo, useRef } from "preact/hooks";
import { readUpTo } from "../../api/client";
import { identityOf } from "../../api/href";
import { useApi, useGet, usePages } from "../../api/queries";
import type { ChangedFile } from "../../api/schema";
import { folderRoute, queryString, type Place } from "../../app/paths";
import { Store, useStore } from "../../ui/store";
import { parsePatch, type FilePatch } from "./patch";

export type Sides = { base?: string; merge_base?: string; point?: string; to?: string };

// Files past this much of the patch are fetched one by one, as they come into view.
const firstBytes = 2 << 20;
const unchanged: FilePatch = { hunks: [], cut: false };

/** Asks for the summary, the files and the patch side by side, so a review opens in one round trip. */
export function useReview(place: Place, sides: Sides) {
  const api = useApi();
  const params = { path: place, query: sides };
  const summary = useGet("/machines/{machine}/folders/{folder}/review/summary", params);
  const pages = usePages("/machines/{machine}/folders/{folder}/review/files", params);

  const route = `${folderRoute(place)}/review/diff${queryString(sides)}`;

  const fetchPatch = useCallback(
    async (limit: number, href?: string, signal?: AbortSignal) => {
      const one = href ? `${route.includes("?") ? "&" : "?"}path=${href}` : "";
      const { bytes, whole } = await readUpTo(await api.raw(route + one, { signal }), limit);
      return parsePatch(bytes, whole);
    },
    [api, route],
  );

  const patch = useQuery({
    queryKey: ["/machines/{machine}/folders/{folder}/review/diff", params],
    queryFn: ({ signal }) => fetchPatch(firstBytes, undefined, signal),
  });
  // Files that were fetched alone go with the patch that they add to, so a late one cannot get into the next.
  const alone = useMemo(() => new Store(new Map<string, FilePatch>()), [patch.data]); // oxlint-disable-line react/exhaustive-deps
  const later = useStore(alone);
  const patchOf = useCallback(
    (file: ChangedFile) => patch.data?.get(identityOf(file.href)) ?? later.get(file.href),
    [patch.data, later],
  );
  const loadFile = useCallback(
    async ({ href }: ChangedFile) => {
      const found = (await fetchPatch(Infinity, href)).get(identityOf(href)) ?? unchanged;
      alone.set(new Map(alone.value).set(href, found));
    },
    [fetchPatch, alone],
  );

  const files = useMemo(() => pages.data?.flatMap((page) => page.files ?? []), [pages.data]);
  const fetching = patch.isFetching || pages.isFetching;
  const { refetch: listAgain, hasNextPage } = pages;
  const checked = useRef<unknown>(undefined);
  // A file that changed between the two answers is in the patch only, and would not be shown.
  useEffect(() => {
    if (fetching || hasNextPage || !files || !patch.data || checked.current === patch.data) return;
    checked.current = patch.data;
    const listed = new Set(files.map(({ href }) => identityOf(href)));
    if (Array.from(patch.data.keys()).some((identity) => !listed.has(identity))) void listAgain();
  }, [fetching, hasNextPage, files, patch.data, listAgain]);

  return {
    summary: summary.data,
    patchOf,
    loadFile,
    loadMore: () => pages.hasNextPage && !pages.isFetching && pages.fetchNextPage(),
    fetching,
    query: {
      data: patch.data && files,
      error: pages.error ?? patch.error ?? summary.error,
      refetch: () => Promise.all([summary.refetch(), pages.refetch(), patch.refetch()]),
    },
  };
}

export type Review = ReturnType<typeof useReview>;
