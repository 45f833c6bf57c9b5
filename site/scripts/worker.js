// Boots the worker's Python, and carries messages between the page and `biasvariance.worker`.
// The build appends `biasvariance.packs`, the parts of each pack by name.

(() => {
  const { runtime } = biasvariance;
  const MAX_HEAP_BYTES = 2 ** 31;
  const WASM_PAGE_BYTES = 2 ** 16;

  // Pyodide refuses a classic worker, which it detects by calling this.
  globalThis.importScripts = undefined;

  // Past the limit Python raises MemoryError, before the system ends the whole tab.
  const nativeGrow = WebAssembly.Memory.prototype.grow;
  WebAssembly.Memory.prototype.grow = function (pageCount) {
    if (this.buffer.byteLength + pageCount * WASM_PAGE_BYTES > MAX_HEAP_BYTES) throw new RangeError();
    return nativeGrow.call(this, pageCount);
  };

  const postProgress = (fraction, text) => postMessage({ type: "progress", fraction, text });

  function postCrash(error) {
    const isUserFacing = error instanceof runtime.UserFacingError;
    if (!isUserFacing) console.error(error);
    postMessage({ type: "crash", text: isUserFacing ? error.message : "" });
  }

  const pendingDownloads = new Map();
  const installedFiles = new Set();
  let pyodideReady, server;

  function decompressZstd(pyodide, compressed) {
    const decompress = pyodide.runPython(
      "lambda data: __import__('compression.zstd').zstd.decompress(data.to_bytes())",
    );
    const bytes = decompress(compressed);
    try {
      return bytes.toJs();
    } finally {
      for (const proxy of [bytes, decompress]) proxy.destroy();
    }
  }

  async function fetchFiles(file) {
    pendingDownloads.set(file, Promise.withResolvers());
    postMessage({ type: "download", file });
    const { text, error } = await pendingDownloads.get(file).promise;
    pendingDownloads.delete(file);
    if (error) throw new runtime.UserFacingError(error);
    const { codec } = Object.values(biasvariance.packs).flat().find((part) => part.file === file);
    if (codec === "gzip") return runtime.unpackPart({ file }, text);
    const pyodide = await pyodideReady;
    return runtime.unpackPart({ file }, text, (compressed) => decompressZstd(pyodide, compressed));
  }

  const installPart = runtime.cacheSuccesses(async (file) => {
    const files = await fetchFiles(file);
    runtime.installFiles((await pyodideReady).FS, files);
    installedFiles.add(file);
  });

  const getMissingParts = (name) =>
    Object.hasOwn(biasvariance.packs, name)
      ? biasvariance.packs[name].filter(({ file }) => !installedFiles.has(file))
      : [];

  async function loadPacks(names, label) {
    const partsByFile = new Map(names.flatMap(getMissingParts).map((part) => [part.file, part]));
    const parts = [...partsByFile.values()];
    const recordDownload = runtime.trackDownloads(label, parts, postProgress);
    recordDownload({ bytes: 0 });
    await Promise.all(parts.map((part) => installPart(part.file).then(() => recordDownload(part))));
  }

  // WebKit refuses `import()` in a worker on `file://`, so Pyodide's two modules run as functions.
  function importModule(bytes) {
    const body = new TextDecoder()
      .decode(bytes)
      .replaceAll("import.meta", "({ url: location.href })")
      .replace(/export default (\w+)/, "return { default: $1 }")
      .replace(/export\{(\w+) as loadPyodide.*?\}/, "return { loadPyodide: $1 }");
    return new Function(`"use strict";${body}`)();
  }

  async function startPython({ wasmModule, isLocal, hasTables }) {
    biasvariance.isLocal = isLocal;
    pyodideReady = Promise.all(biasvariance.packs.engine.map(({ file }) => fetchFiles(file))).then(
      (files) =>
        runtime.startPyodide({
          engineFiles: new Map(files.flat()),
          compiledWasm: Promise.resolve(wasmModule),
          importModule,
          onError: postCrash,
        }),
    );
    const packsReady = hasTables
      ? loadPacks(["python", "pandas", "sklearn"], "pandas and scikit-learn")
      : loadPacks(["python"], "Python");
    const [pyodide] = await Promise.all([pyodideReady, packsReady]);
    pyodide._api.on_fatal = postCrash;
    // WebKit terminates a worker only while it runs JavaScript. With a buffer set, Python's loop
    // regularly calls JavaScript to check for signals.
    pyodide.setInterruptBuffer(new Int32Array(1));
    pyodide.runPython("import gc; gc.disable()"); // imports make many objects and no garbage
    server = pyodide.pyimport("biasvariance.worker.server").Server(hasTables);
    postMessage({ type: "ready" });
  }

  const handlers = {
    start: (message) => startPython(message).catch(postCrash),
    download: (message) => pendingDownloads.get(message.file).resolve(message),
    request: ({ payload, attachment }) => server.start_request(payload, attachment),
    cancel: () => server.cancel_request(),
  };
  addEventListener("error", (event) => {
    event.preventDefault(); // or it is thrown again on the page
    postCrash(event.error);
  });
  onmessage = ({ data }) => handlers[data.type](data);

  Object.assign(biasvariance, {
    isPackMissing: (name) => getMissingParts(name).length > 0,
    loadPack: (name) => loadPacks([name], name),
    postPayload: (type, payload) => postMessage({ type, payload }, [payload.buffer]),
    postProgress,
  });
})();
