// Plays a glTF in three.js under headless Chromium. For each time it prints, as JSON, the picture's mean red, green and
// blue, those of its upper half, its darkest value, and the renderer's own counts of triangles and draw calls. The camera
// sees a bolt of about HEIGHT units, on a sky whose grey is SKY, from 0 to 1.
// Usage: three.cjs CHROMIUM FILE HEIGHT SKY SECONDS...
const { dirname, join } = require("node:path");
const { chromium } = require("playwright-core");

const [executablePath, file, height, sky, ...times] = process.argv.slice(2);
const library = dirname(dirname(require.resolve("three")));
const PAGE = '<script type="importmap">{"imports": {"three": "/build/three.module.js"}}</script>';

// Runs in the page.
async function play({ height, sky, times }) {
  const THREE = await import("three");
  const { GLTFLoader } = await import("/examples/jsm/loaders/GLTFLoader.js");
  const { scene, animations } = await new GLTFLoader().loadAsync("/model");
  const size = 256;
  const renderer = new THREE.WebGLRenderer({ antialias: true });
  renderer.setSize(size, size);
  renderer.setClearColor(new THREE.Color(sky, sky, sky));
  const camera = new THREE.PerspectiveCamera(25, 1, 0.1, 1e6);
  camera.position.set(0, height / 2, 3 * height);
  const mixer = new THREE.AnimationMixer(scene);
  mixer.clipAction(animations[0]).play();
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * size * size);
  return times.map((time) => {
    mixer.setTime(time);
    renderer.render(scene, camera);
    gl.readPixels(0, 0, size, size, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    const total = (values, part) => values.reduce((sum, value, index) => sum + (index % 4 === part ? value : 0), 0);
    const mean = (values) => [0, 1, 2].map((part) => total(values, part) / (255 * (values.length / 4)));
    const darkest = pixels.reduce((least, value) => Math.min(least, value)) / 255;
    const colours = { colour: mean(pixels), upper: mean(pixels.subarray(pixels.length / 2)), darkest };
    return { ...colours, triangles: renderer.info.render.triangles, calls: renderer.info.render.calls };
  });
}

(async () => {
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage();
    // Every request is answered from disk, so no server is needed.
    await page.route("**/*", (route) => {
      const { pathname } = new URL(route.request().url());
      if (pathname === "/") return route.fulfill({ contentType: "text/html", body: PAGE });
      return route.fulfill({ path: pathname === "/model" ? file : join(library, pathname) });
    });
    await page.goto("http://localhost/");
    const shot = { height: Number(height), sky: Number(sky), times: times.map(Number) };
    console.log(JSON.stringify(await page.evaluate(play, shot)));
  } finally {
    await browser.close();
  }
})();
