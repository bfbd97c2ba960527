import {
  BrowserWindow,
  dialog,
  Menu,
  screen,
  type ContextMenuParams,
  type IpcMainInvokeEvent,
  type MessageBoxOptions,
} from "electron";
import type { HostEvent } from "../src/desktop/host";
import type { NewsChannel } from "./channels";
import { appOrigin, isAppUrl } from "./renderer";

const least = { width: 1100, height: 720 };
const most = { width: 1440, height: 960 };
const shareOfDisplay = 0.85;

/** The app's one window. Closing it only hides it, so it keeps its size, its page and its session. */
export class MainWindow {
  mayClose = false;
  #native?: BrowserWindow;
  /** Each page that loads is told of it again. */
  #update?: HostEvent;

  constructor(
    private readonly preload: string,
    private readonly onFocus: () => void,
  ) {}

  show(): BrowserWindow {
    const native = (this.#native ??= this.#create());
    if (native.isMinimized()) native.restore();
    native.show();
    return native;
  }

  hide(): void {
    const native = this.#native;
    // Hidden while it fills the screen, it would leave macOS a black one.
    if (native?.isFullScreen()) native.once("leave-full-screen", () => native.hide()).setFullScreen(false);
    else native?.hide();
  }

  #create(): BrowserWindow {
    const area = screen.getPrimaryDisplay().workAreaSize;
    const fit = (side: "width" | "height") =>
      Math.min(area[side], most[side], Math.max(least[side], Math.round(area[side] * shareOfDisplay)));
    const native = new BrowserWindow({
      title: "AgentTeam",
      width: fit("width"),
      height: fit("height"),
      minWidth: 360,
      minHeight: 480,
      show: false,
      webPreferences: { preload: this.preload, sandbox: true, contextIsolation: true, nodeIntegration: false },
    });
    if (area.width * shareOfDisplay < least.width || area.height * shareOfDisplay < least.height) native.maximize();
    native.on("focus", this.onFocus);
    native.on("close", (event) => {
      if (this.mayClose) return;
      event.preventDefault();
      this.hide();
    });
    native.on("closed", () => (this.#native = undefined));
    native.webContents.on("did-finish-load", () => this.#update && this.send(this.#update));
    // A page may not refuse a reload, since its policy would go on naming the old daemon.
    native.webContents.on("will-prevent-unload", (event) => event.preventDefault());
    native.webContents.on("context-menu", (_, at) => offerEditing(at));
    // Closing and showing the window would bring back the same blank page. Reloading unasked could go on for ever.
    native.webContents.on("render-process-gone", (_, { reason }) => {
      const detail = `The system says "${reason}". Agents are not affected, and the page will now be loaded again.`;
      const recover = () => void this.tell("error", "The window's page has ended.", detail).then(() => this.reload());
      if (native.isFocused()) recover();
      else native.once("focus", recover);
    });
    load(native);
    return native;
  }

  reload(): void {
    if (this.#native?.webContents.getURL()) this.#native.webContents.reload();
    else if (this.#native) load(this.#native);
  }

  send(event: HostEvent): void {
    if (event.type === "update") this.#update = event;
    const contents = this.#native?.webContents;
    if (contents && isAppUrl(contents.getURL())) contents.send("agentteam:news" satisfies NewsChannel, event);
  }

  /** Whether a call comes from the app's own page, at the top of this window. */
  isSender({ sender, senderFrame }: IpcMainInvokeEvent): boolean {
    return sender === this.#native?.webContents && senderFrame === sender.mainFrame && isAppUrl(senderFrame.url);
  }

  async tell(type: "info" | "error", message: string, detail: string): Promise<void> {
    await dialog.showMessageBox(this.show(), { type, message, detail });
  }

  /** Gives the index of the button that was chosen. The first says no, and both Enter and Escape choose it. */
  async ask(question: Pick<MessageBoxOptions, "message" | "detail" | "buttons">): Promise<number> {
    const options = { ...question, type: "warning", defaultId: 0, cancelId: 0, noLink: true } as const;
    return (await dialog.showMessageBox(this.show(), options)).response;
  }
}

/** Electron has no menu of its own for a right click. */
function offerEditing({ isEditable, selectionText }: ContextMenuParams): void {
  if (!isEditable && !selectionText) return;
  const roles = isEditable ? (["cut", "copy", "paste", "selectAll"] as const) : (["copy"] as const);
  Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup();
}

function load(native: BrowserWindow): void {
  native.loadURL(`${appOrigin}/`).catch(() => {}); // A reload overtook it.
}
