import { Menu, nativeImage, Tray, type MenuItemConstructorOptions } from "electron";
import icon from "../public/icon-192.png?inline";
import type { MainWindow } from "./window";

/** A tray that nothing refers to is collected, and its icon goes. */
let tray: Tray;

export function addMenus(window: MainWindow): void {
  const show = () => void window.show();
  const home = () => {
    show();
    window.send({ type: "navigate", path: "/" });
  };
  const first: MenuItemConstructorOptions[] = process.platform === "darwin" ? [{ role: "appMenu" }] : [];
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...first,
      { role: "fileMenu" },
      { role: "editMenu" },
      {
        label: "View",
        submenu: [
          { label: "Home", accelerator: "CmdOrCtrl+Shift+H", click: home },
          { role: "reload" },
          { type: "separator" },
          { role: "resetZoom" },
          { role: "zoomIn" },
          { role: "zoomOut" },
          { type: "separator" },
          { role: "togglefullscreen" },
          { role: "toggleDevTools" },
        ],
      },
      { role: "windowMenu" },
    ]),
  );

  tray = new Tray(nativeImage.createFromDataURL(icon).resize({ height: process.platform === "darwin" ? 18 : 32 }));
  tray.setToolTip("AgentTeam");
  tray.setContextMenu(Menu.buildFromTemplate([{ label: "Open AgentTeam", click: show }, { role: "quit" }]));
  // On macOS a click opens the menu.
  if (process.platform !== "darwin") tray.on("click", show);
}
