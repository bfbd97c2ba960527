// What the host uses of the "electron" and "electron-updater" modules. It draws nothing, and records what is asked.
import { EventEmitter } from "node:events";
import { vi } from "vitest";

/** Emits an event that can be cancelled, and says whether it went ahead. */
export function happens(emitter, name, details = {}, ...more) {
  let goes = true;
  emitter.emit(name, { ...details, preventDefault: () => (goes = false) }, ...more);
  return goes;
}

const emitter = (members) => Object.assign(new EventEmitter(), members);

export const download = (chain, state = "progressing") =>
  emitter({
    getURL: () => chain.at(-1),
    getURLChain: () => chain,
    getFilename: () => "a.tar",
    getState: () => state,
    cancel: vi.fn(),
  });

export function standIn({ display = { width: 2560, height: 1400 }, first = true, onLoad }) {
  const [windows, trays, popups, channels] = [[], [], [], new Map()];
  const app = emitter({
    isPackaged: true,
    ready: false,
    ended: false,
    setName() {},
    enableSandbox: vi.fn(),
    setAsDefaultProtocolClient: vi.fn(),
    requestSingleInstanceLock: () => first,
    whenReady: () => new Promise((resolve) => setImmediate(() => resolve((app.ready = true)))),
    quit() {
      app.ended = happens(app, "before-quit") && windows.every((window) => happens(window, "close"));
    },
  });

  class BrowserWindow extends EventEmitter {
    visible = false;
    maximize = vi.fn();
    isMinimized = () => false;
    fullScreen = false;
    isFullScreen = () => this.fullScreen;
    setFullScreen = (full) => (this.fullScreen = full);
    isFocused = () => this.visible;
    show = () => (this.visible = true);
    hide = () => (this.visible = false);

    constructor(options) {
      super();
      this.options = options;
      const mainFrame = { url: "" };
      this.webContents = emitter({
        mainFrame,
        ipcRenderer: emitter(),
        getURL: () => mainFrame.url,
        reload: vi.fn(() => void this.loadURL(mainFrame.url)),
        downloadURL: vi.fn(),
        setWindowOpenHandler: (handler) => (this.open = handler),
        send: (channel, news) => this.webContents.ipcRenderer.emit(channel, { sender: "ipc" }, structuredClone(news)),
      });
      windows.push(this);
      app.emit("web-contents-created", {}, this.webContents);
    }

    async loadURL(url) {
      const response = await electron.protocol.serve(new Request(url));
      this.policy = response.headers.get("Content-Security-Policy");
      this.webContents.mainFrame.url = url;
      onLoad(this.webContents);
      this.webContents.emit("did-finish-load");
    }
  }

  class Tray extends EventEmitter {
    setToolTip() {}
    setContextMenu(menu) {
      this.menu = menu;
      trays.push(this);
    }
  }

  const defaultSession = emitter({
    setPermissionCheckHandler: (handler) => (defaultSession.check = handler),
    setPermissionRequestHandler: (handler) => (defaultSession.request = handler),
  });
  const electron = {
    app,
    BrowserWindow,
    Tray,
    Menu: {
      buildFromTemplate: (template) =>
        Object.assign(template, { popup: () => popups.push(template.map(({ role }) => role)) }),
      setApplicationMenu: vi.fn(),
    },
    nativeImage: { createFromDataURL: () => ({ resize() {} }) },
    screen: { getPrimaryDisplay: () => ({ workAreaSize: display }) },
    session: { defaultSession },
    powerMonitor: emitter(),
    ipcMain: { handle: (channel, handler) => channels.set(channel, handler) },
    shell: { openExternal: vi.fn(async () => {}) },
    protocol: {
      registerSchemesAsPrivileged: vi.fn(() => {
        if (app.ready) throw new Error("Schemes must be registered before the app is ready.");
      }),
      handle: (_, handler) => (electron.protocol.serve = handler),
    },
    dialog: {
      // As if Enter were pressed.
      showMessageBox: vi.fn(async (_, { defaultId = 0 }) => ({ response: defaultId })),
      showOpenDialog: vi.fn(async () => ({ filePaths: [] })),
      showErrorBox: vi.fn(),
    },
  };
  const autoUpdater = emitter({
    autoDownload: true,
    autoInstallOnAppQuit: true,
    checkForUpdates: vi.fn(async () => {}),
    downloadUpdate: vi.fn(async () => {}),
    quitAndInstall: vi.fn(() => app.quit()),
  });
  return { electron, autoUpdater, windows, trays, popups, channels };
}

/** The host's timers and its sense of time, which pass only when a test says so. */
export class Clock {
  #time = 0;
  #timers = new Set();
  now = () => this.#time;
  clearTimeout = (timer) => this.#timers.delete(timer);
  setTimeout = (run, wait) => {
    const timer = { run, at: this.#time + wait };
    this.#timers.add(timer);
    return timer;
  };

  /** The time until the next timer. */
  get next() {
    return Math.min(...[...this.#timers].map(({ at }) => at - this.#time));
  }

  advance(time) {
    this.#time += time;
    for (const timer of [...this.#timers].filter(({ at }) => at <= this.#time)) {
      this.#timers.delete(timer);
      timer.run();
    }
  }
}
