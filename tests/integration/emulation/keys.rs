//! Passkeys and one-time codes. The Python examples sign in to a real relying party with both.

use crate::state::site::*;
use crate::support::*;

const CREATE: &str =
    "(await navigator.credentials.create({publicKey: {challenge: new Uint8Array(16), rp: {name: 'Shop'},
    user: {id: new Uint8Array([7]), name: 'ada', displayName: 'Ada'}, pubKeyCredParams: [{type: 'public-key', alg: -7}],
    authenticatorSelection: {residentKey: 'required', userVerification: 'required'}}})).id";
const SIGN_IN: &str = "navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})
    .then(({id, response}) => [id, new DataView(response.authenticatorData).getUint32(33)], error => [error.message, 0])";

#[cfg(target_os = "linux")]
#[test]
fn a_passkey_signs_in_from_other_tabs_forks_states_and_restarts_with_a_rising_count() {
    let (site, daemon) = (app(), Daemon::start(&["--warm-sessions=0"]));
    let mut session = daemon.session_with(json!({"passkeys": true}));
    session.visit(&site.url("/"));
    session.save("before");
    let (id, mut last) = (session.js(CREATE), 0);
    let mut sign_in = |session: &Session| {
        let signed = session.js(SIGN_IN);
        assert_eq!(signed[0], id);
        assert!(std::mem::replace(&mut last, signed[1].as_u64().unwrap()) < last);
    };
    sign_in(&session);
    session.act("new_tab", json!({"url": site.url("/")}));
    sign_in(&session);
    session.act("close_tab", json!({}));
    sign_in(&session);
    assert_eq!(session.save("after")["contents"]["passkeys"], 1);
    sign_in(&session.fork(1)[0]);
    for _ in 0..2 {
        sign_in(&daemon.session_from("after", &site.url("/")));
    }
    session.restart(libc::SIGTERM);
    assert_eq!(session.js(SIGN_IN)[0], id);
    session.load("before", false);
    assert_contains(&session.js(SIGN_IN)[0], "not allowed");
}

#[test]
fn a_one_time_code_is_entered_and_neither_it_nor_its_seed_is_shown() {
    let site = Site::new().page("/", "<form action=/check><input name=code></form><p>GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ");
    // With this period the time is in step 1 until the year 2065, for which RFC 6238 gives the code.
    let uri = "otpauth://totp/Shop?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8&period=1500000000";
    let settings = |uri: &str| json!({"secrets": [{"name": "otp", "value": uri, "origins": [site.url("")]}]});
    Daemon::shared()
        .post("/api/sessions", settings("otpauth://totp/Shop?secret=1"))
        .fails("INVALID_ARGUMENT")
        .saying("base32");
    let page = Daemon::shared().session_with(settings(uri)).open(site);
    page.fill("input", "{{otp}}");
    assert_eq!([page.text("p"), page.value("input").as_text()], ["{{otp}}", "{{otp}}"]);
    assert_lacks(page.press("Enter"), "94287082");
    assert_eq!(page.site.request("/check").target, "/check?code=94287082");
}
