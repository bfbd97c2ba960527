import { withBearer, type Connection } from "./connection";

/** Gives the present bearer to images and links that were drawn with an earlier one. */
export function keepResourcesFresh(connection: Connection): void {
  function renew(element: Element | null | undefined, attribute: string) {
    const { baseUrl, bearer } = connection.lease;
    const address = element?.getAttribute(attribute);
    // A link in someone's text may name the daemon too, but it opens outside and never had a bearer.
    if (!element || !address?.startsWith(`${baseUrl}/`) || element.hasAttribute("target")) return;
    if (!address.endsWith(bearer)) element.setAttribute(attribute, withBearer(address, bearer));
  }
  connection.replaced.subscribe(() => {
    for (const image of document.images) renew(image, "src");
  });
  // Not at the rotation: a link in a closed menu has its URL, but is not in the page yet.
  for (const type of ["click", "auxclick"]) {
    addEventListener(type, ({ target }) => target instanceof Element && renew(target.closest("a"), "href"), true);
  }
}
