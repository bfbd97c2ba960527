import { useQuery } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import { readUpTo } from "../../api/client";
import { identityOf } from "../../api/href";
import { useApi, useGet, usePages } from "../../api/queries";
import type { ChangedFile } from "../../api/schema";
import { folderRoute, queryString, type Place } from "../../app/paths";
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

  async function fetchPatch(limit: number, href?: string, signal?: AbortSignal) {
    const query = queryString(sides);
    const response = await api.raw(
      `${folderRoute(place)}/review/diff${query}${href ? `${query ? "&" : "?"}path=${href}` : ""}`,
      { signal },
    );
    const { bytes, whole } = await readUpTo(response, limit);
    return parsePatch(bytes, whole);
  }

  const patch = useQuery({
    queryKey: ["/machines/{machine}/folders/{folder}/review/diff", params],
    queryFn: ({ signal }) => fetchPatch(firstBytes, undefined, signal),
  });
  const [later, setLater] = useState({ of: patch.data, files: new Map<string, FilePatch>() });
  const patchOf = useMemo(
    () => (file: ChangedFile) =>
      patch.data?.get(identityOf(file.href)) ?? (later.of === patch.data ? later.files.get(file.href) : undefined),
    [patch.data, later],
  );

  async function loadFile({ href }: ChangedFile) {
    const found = (await fetchPatch(Infinity, href)).get(identityOf(href)) ?? unchanged;
    setLater((now) => ({ of: patch.data, files: new Map(now.of === patch.data ? now.files : []).set(href, found) }));
  }

  const files = useMemo(() => pages.data?.flatMap((page) => page.files ?? []), [pages.data]);
  return {
    summary: summary.data,
    patchOf,
    loadFile,
    loadMore: () => pages.hasNextPage && !pages.isFetching && pages.fetchNextPage(),
    fetching: patch.isFetching || pages.isFetching,
    query: {
      data: patch.data && files,
      error: pages.error ?? patch.error ?? summary.error,
      refetch: () => Promise.all([summary.refetch(), pages.refetch(), patch.refetch()]),
    },
  };
}

export type Review = ReturnType<typeof useReview>;
