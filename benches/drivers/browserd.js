// browserd in its default configuration, through gRPC.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import grpc from '@grpc/grpc-js';
import protoLoader from '@grpc/proto-loader';

import { BROWSERD, CHROME, scratchFolder } from '../measuring.js';

const protos = protoLoader.loadSync('browserd/v1/flow.proto', {
  includeDirs: [fileURLToPath(new URL('../../proto', import.meta.url))],
});
const api = grpc.loadPackageDefinition(protos).browserd.v1;

/** @param {string[]} flags */
export async function startDaemon(folder = scratchFolder(), flags = []) {
  const daemon = spawn(BROWSERD, ['serve', '--port', '0', '--chrome', CHROME, '--data-dir', folder, ...flags], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  process.on('exit', () => daemon.kill());
  const address = /on (\S+)/.exec(await once(daemon.stdout, 'data'))?.[1] ?? '';
  return { address, pid: daemon.pid ?? 0, stop: () => daemon.kill() && once(daemon, 'exit') };
}

/** @returns {Promise<import('../steps.js').Driver>} */
export async function start() {
  const { address, pid, stop } = await startDaemon();
  const rpc = Object.fromEntries(
    Object.values(api)
      .filter(Service => Service.service)
      .flatMap(Service => {
        const stub = new Service(address, grpc.credentials.createInsecure(), { 'grpc.max_receive_message_length': -1 });
        return Object.entries(Service.service).map(([name, { responseStream }]) => [
          name,
          (responseStream ? stub[name] : promisify(stub[name])).bind(stub),
        ]);
      }),
  );
  const open = async () => {
    const sessionId = (await rpc.CreateSession({})).session.id;
    const click = (/** @type {string} */ selector) => rpc.Click({ sessionId, selector });
    return {
      go: url => rpc.Navigate({ sessionId, url }),
      click,
      submit: click,
      fill: (selector, text) => rpc.Fill({ sessionId, selector, text }),
      select: (selector, value) => rpc.Select({ sessionId, selector, value }),
      pick: (selector, value) => rpc.Select({ sessionId, selector, value }),
      clickAndLook: async selector => (await rpc.Click({ sessionId, selector, options: { look: true } })).look,
      upload: async (selector, data) => rpc.Upload({ sessionId, selector, files: [{ name: 'large.bin', data }] }),
      text: async selector => (await rpc.GetText({ sessionId, selector })).value.stringValue,
      js: async script => Object.values((await rpc.ExecuteJs({ sessionId, script })).value)[0],
      screenshot: async () => (await rpc.Screenshot({ sessionId, format: 'jpeg', quality: 80 })).image,
      look: async (scope = 'page') => (await rpc.Look({ sessionId, scope, full: true, maxBytes: 3e6 })).text,
      save: async () => (await rpc.SaveState({ sessionId, snapshotName: 'bench' })).contents.origins,
      hop: async () => (await rpc.GetSession({ sessionId })).session.status,
      watch: (maxFps = '60') => rpc.WatchScreen({ sessionId, maxFps }),
      close: () => rpc.CloseSession({ sessionId }),
    };
  };
  return { open, pid, stop };
}
