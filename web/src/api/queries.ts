import { QueryClient, useInfiniteQuery, useQuery, useQueryClient, type UseQueryOptions } from "@tanstack/preact-query";
import type { Client, ClientPathsWithMethod, MethodResponse } from "openapi-fetch";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { body, type Api } from "./client";
import { Problem } from "./problem";
import type { paths } from "./schema";

export const ApiContext = createContext<Api>(undefined as never);
export const useApi = () => useContext(ApiContext);

export type Route = ClientPathsWithMethod<Client<paths>, "get">;
export type Answer<R extends Route> = MethodResponse<Client<paths>, "get", R>;
type Params<R extends Route> = Pick<paths[R]["get"]["parameters"], "path" | "query">;
type Options<T> = Omit<UseQueryOptions<T>, "queryKey" | "queryFn" | "initialData">;

/** Each workspace, and each selection of a server, gets a cache of its own. */
export function createCache(): QueryClient {
  const passing = (error: Error) => error instanceof Problem && (error.unreachable || error.code === "MACHINE_OFFLINE");
  return new QueryClient({
    defaultOptions: {
      queries: {
        // "up" works on a laptop that has no network.
        networkMode: "always",
        retry: false,
        staleTime: 2000,
        // A view that failed for want of a connection comes back by itself.
        refetchInterval: ({ state }) => (state.error && passing(state.error) ? 3000 : false),
      },
      mutations: { networkMode: "always" },
    },
  });
}

function get<R extends Route>(api: Api, route: R, params: object | undefined, signal: AbortSignal) {
  const call = api.GET as (route: R, init: object) => Promise<{ data?: Answer<R> }>;
  return body(call(route, { params, signal }));
}

/** Reads a route. A query's key starts with its route, which is what refresh goes by. */
export function useGet<R extends Route>(route: R, params?: Params<R>, options?: Options<Answer<R>>) {
  const api = useApi();
  return useQuery<Answer<R>>({
    queryKey: [route, params],
    queryFn: ({ signal }) => get(api, route, params, signal),
    ...options,
  });
}

/** Reads a route that gives a "next" to pass as "cursor". */
export function usePages<R extends Route>(route: R, params?: Params<R>, options?: { enabled?: boolean }) {
  const api = useApi();
  return useInfiniteQuery({
    queryKey: [route, params, "pages"],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ signal, pageParam }) =>
      get(api, route, { ...params, query: { ...(params?.query as object), cursor: pageParam } }, signal),
    getNextPageParam: (page) => (page as { next?: string }).next,
    select: (data) => data.pages,
    ...options,
  });
}

/** Reads routes again. An answer that is on its way may predate the change, so it is dropped. */
export async function refresh(cache: QueryClient, routes: readonly Route[]): Promise<void> {
  const predicate = ({ queryKey }: { queryKey: readonly unknown[] }) => routes.includes(queryKey[0] as Route);
  await cache.cancelQueries({ predicate });
  await cache.invalidateQueries({ predicate });
}

export function useRefresh(): (...routes: Route[]) => Promise<void> {
  const cache = useQueryClient();
  return (...routes) => refresh(cache, routes);
}
