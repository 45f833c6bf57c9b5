// Unpacks packs and starts Pyodide from memory. The page and the worker both begin with this file.
"use strict";

(() => {
  const ENGINE_URL = "https://engine.invalid/"; // never requested: it is answered from memory
  const EMPTY_ZIP = Uint8Array.of(0x50, 0x4b, 5, 6, ...Array(18).fill(0));
  const STARTUP_TIMEOUT_MS = 60_000;

  class UserFacingError extends Error {}

  const createFileError = (file, problem) =>
    new UserFacingError(
      `The file assets/${file} is ${problem}. ` +
        (biasvariance.isLocal
          ? "Unpack the whole zip again, and open the page from the unpacked folder."
          : "Check your connection and reload the page. If you host this site, upload all of it again."),
    );

  // ---- Packs: lists of parts, each a compressed archive in base64

  function decodeBase64(text) {
    if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
  }

  async function decompressGzip(compressed) {
    const { readable, writable } = new DecompressionStream("gzip");
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    Promise.allSettled([writer.write(compressed), writer.close()]); // the reader reports any error
    const chunks = [];
    for (let next; !(next = await reader.read()).done; ) chunks.push(next.value);
    const bytes = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
    chunks.reduce((offset, chunk) => (bytes.set(chunk, offset), offset + chunk.length), 0);
    return bytes;
  }

  // Returns [path, bytes] pairs. An archive is the length of its index, the index as JSON, and
  // then each file's bytes.
  async function unpackPart({ file }, text, decompress = decompressGzip) {
    try {
      const bytes = await decompress(decodeBase64(text));
      let offset = 4 + new DataView(bytes.buffer).getUint32(0);
      const index = JSON.parse(new TextDecoder().decode(bytes.subarray(4, offset)));
      return index.map(([path, size]) => [path, bytes.subarray(offset, (offset += size))]);
    } catch {
      throw createFileError(file, "cut off or damaged");
    }
  }

  function installFiles(FS, files) {
    const directories = new Set(files.map(([path]) => path.slice(0, path.lastIndexOf("/"))));
    for (const directory of directories) FS.mkdirTree(directory);
    for (const [path, bytes] of files) FS.writeFile(path, bytes, { canOwn: true });
  }

  // Returns a function that calls `load` once for each key, and again only after a failure.
  function cacheSuccesses(load) {
    const promises = new Map();
    return (key) => {
      if (!promises.has(key)) {
        promises.set(key, load(key));
        promises.get(key).catch(() => promises.delete(key));
      }
      return promises.get(key);
    };
  }

  // Returns a function to call with each of `parts` as it arrives.
  function trackDownloads(label, parts, onProgress) {
    const formatMegabytes = (bytes) => (bytes / 1e6).toFixed(1);
    const totalBytes = parts.reduce((sum, part) => sum + part.bytes, 0);
    let loadedBytes = 0;
    return ({ bytes }) => {
      loadedBytes += bytes;
      onProgress(
        loadedBytes / totalBytes,
        loadedBytes < totalBytes
          ? `Loading ${label}: ${formatMegabytes(loadedBytes)} of ${formatMegabytes(totalBytes)} MB`
          : `Starting ${label}`,
      );
    };
  }

  // ---- Pyodide

  // `engineFiles` maps paths to bytes, and `compiledWasm` is a promise of Pyodide's module.
  // `importModule` returns the exports of a JavaScript module, given its bytes.
  async function startPyodide({ engineFiles, compiledWasm, importModule, onError }) {
    // Pyodide would run async code on stacks of its own, which nothing here needs, and on which
    // Chromium intermittently crashes the tab (Pyodide issue 6106).
    for (const name of ["Suspending", "Suspender", "promising"]) delete WebAssembly[name];
    const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all([
      importModule(engineFiles.get("pyodide.mjs")),
      importModule(engineFiles.get("pyodide.asm.mjs")),
    ]);
    // Pyodide fetches its standard library, which is installed as plain files instead, and its
    // WebAssembly. It swallows a failure to instantiate that, and would then never resolve.
    const [nativeFetch, nativeInstantiate] = [globalThis.fetch, WebAssembly.instantiateStreaming];
    globalThis.fetch = async () => new Response(EMPTY_ZIP);
    WebAssembly.instantiateStreaming = (_, imports) =>
      compiledWasm
        .then(async (module) => ({ module, instance: await WebAssembly.instantiate(module, imports) }))
        .catch(onError);
    let timer;
    compiledWasm.then(() => {
      timer = setTimeout(onError, STARTUP_TIMEOUT_MS, new Error("Pyodide's start-up timed out"));
    }, onError);
    try {
      return await loadPyodide({
        createPyodideModule,
        indexURL: ENGINE_URL,
        lockFileContents: new TextDecoder().decode(engineFiles.get("pyodide-lock.json")),
        fsInit: (FS) => installFiles(FS, [...engineFiles].filter(([path]) => path[0] === "/")),
      });
    } finally {
      clearTimeout(timer);
      globalThis.fetch = nativeFetch;
      WebAssembly.instantiateStreaming = nativeInstantiate;
    }
  }

  globalThis.biasvariance = {
    isLocal: location.protocol === "file:",
    runtime: {
      ENGINE_URL,
      UserFacingError,
      cacheSuccesses,
      createFileError,
      installFiles,
      startPyodide,
      trackDownloads,
      unpackPart,
    },
  };
})();
