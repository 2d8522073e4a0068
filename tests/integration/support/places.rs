//! A site whose page can run a script in every kind of place that a session has.

use serde_json::{Value, json};

use super::{Reply, Session, Site};

const ANSWER: &str = "const answer = async (script, port) => port.postMessage(await (0, eval)(script));";
const PAGE: &str = r#"<iframe src=$OTHER/frame></iframe><script>
    const loaded = new Promise(done => addEventListener('load', done));
    const [worker, shared] = [new Worker('/worker.js'), new SharedWorker('/worker.js')];
    const service = navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready);
    const ask = (target, script, ...origin) => new Promise(done => {
      const {port1, port2} = new MessageChannel();
      port1.onmessage = event => done(event.data);
      target.postMessage(script, ...origin, [port2]);
    });
    async function everywhere(script) {
      await loaded;
      return [await (0, eval)(script), await ask(frames[0], script, '*'), await ask(worker, script),
        await ask(shared.port, script), await ask((await service).active, script)];
    }</script>"#;

impl Site {
    /// Its `/` has a frame of the other site, a worker, a shared worker and a service worker.
    pub fn with_places() -> Self {
        let listener = format!("{ANSWER} onmessage = event => answer(event.data, event.ports[0]);");
        let worker = format!("{listener} onconnect = event => event.ports[0].onmessage = onmessage;");
        Self::new()
            .page("/", PAGE)
            .page("/frame", &format!("<script>{listener}</script>"))
            .reply("/worker.js", Reply::script(&worker))
    }
}

impl Session {
    /// Asserts what a script gives in the page, the frame, the worker, the shared worker and the service worker.
    #[track_caller]
    pub fn assert_everywhere(&self, script: &str, expected: impl Into<Value>) {
        assert_eq!(self.js(&format!("everywhere({})", json!(script))), json!(vec![expected.into(); 5]), "{script}");
    }
}
