//! The gRPC face: the client, the error model, deadlines, reflection, health and gRPC-Web.

use std::time::Duration;

use browserd::proto::*;
use browserd::{Client, Rpc};
use futures_util::TryStreamExt;
use prost::Message;
use prost_types::FileDescriptorProto;
use tonic::transport::Channel;
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_types::StatusExt;

use crate::support::{Session, *};

const FORM: &str = "<form action=/done><label>Email <input name=email></label>
    <label>Plan <select name=plan><option>Free<option>Pro</select></label>
    <label><input type=checkbox name=terms> I agree</label><button>Create account</button></form>";

async fn channel(daemon: &Daemon) -> Channel {
    Channel::from_shared(daemon.url("")).unwrap().connect().await.unwrap()
}

/// A call as any gRPC client would make it, with default limits.
pub async fn plain_call<R: Rpc>(daemon: &Daemon, request: R, deadline: Duration) -> Result<R::Response, Status> {
    let mut request = tonic::Request::new(request);
    request.set_timeout(deadline);
    call_at(daemon, R::PATH, request).await
}

pub async fn call_at<Sent: Message + 'static, Got: Message + Default + 'static>(
    daemon: &Daemon,
    path: &str,
    request: tonic::Request<Sent>,
) -> Result<Got, Status> {
    let mut grpc = tonic::client::Grpc::new(channel(daemon).await);
    grpc.ready().await.unwrap();
    Ok(grpc.unary(request, path.parse().unwrap(), tonic_prost::ProstCodec::default()).await?.into_inner())
}

#[track_caller]
pub fn assert_status(status: &Status, code: Code, reason: &str, input: &str) {
    let info = status.get_details_error_info().unwrap_or_else(|| panic!("no ErrorInfo in {status:?}"));
    assert_eq!(
        (status.code(), &*info.domain, &*info.reason, &*info.metadata["input"]),
        (code, "browserd", reason, input)
    );
}

fn script(session: &Session, script: &str) -> ExecuteJsRequest {
    let options = Some(Options { timeout_ms: 30_000, ..Default::default() });
    ExecuteJsRequest { session_id: session.id.clone(), script: script.into(), options, ..Default::default() }
}

#[tokio::test]
async fn the_client_fills_in_a_form_and_the_session_outlives_its_connection() {
    let summary = "<h1 id=h></h1><script>h.textContent = [...new URLSearchParams(location.search).values()]</script>";
    let (daemon, site) = (Daemon::shared(), Site::new().page("/", FORM).page("/done", summary));
    let client = Client::connect(&daemon.address).await.unwrap();
    let id = client.call(CreateSessionRequest::default()).await.unwrap().session.unwrap().id;
    macro_rules! act {
        ($request:ident { $($field:ident: $value:expr),* }) => {{
            let options = Some(Options { timeout_ms: 30_000, ..Default::default() });
            let mut request = $request { session_id: id.clone(), options, ..Default::default() };
            $(request.$field = $value.to_owned().into();)*
            Client::connect(&daemon.address).await.unwrap().call(request).await.unwrap()
        }};
    }
    assert_eq!(act!(NavigateRequest { url: site.url("/") }).http_status, 200);
    act!(TypeRequest { selector: "label=Email", text: "ada@example.com" });
    act!(SelectRequest { selector: "label=Plan", value: "Pro" });
    act!(CheckRequest { selector: "text=I agree" });
    act!(ClickRequest { selector: "role=button" });
    assert_eq!(act!(GetTextRequest { selector: "h1" }).value, Some("ada@example.com,Pro,on".into()));
    assert_eq!(&act!(ScreenshotRequest { format: "png" }).image[1..4], b"PNG");
    client.call(CloseSessionRequest { session_id: id.clone(), ..Default::default() }).await.unwrap();
    let error = client.call(GetSessionRequest { session_id: id, ..Default::default() }).await.unwrap_err();
    assert_eq!((&*error.reason, &*error.input), ("SESSION_NOT_FOUND", "not_sent"));
}

#[tokio::test]
async fn errors_have_a_code_a_reason_and_say_whether_input_was_sent() {
    let session = Daemon::start(&["--max-sessions=1"]).session();
    let daemon = &session.daemon;
    let failed = plain_call(daemon, script(&session, "null.x"), WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&failed, Code::FailedPrecondition, "SCRIPT_FAILED", "sent");
    let nameless = plain_call(daemon, ClickRequest::default(), WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&nameless, Code::InvalidArgument, "INVALID_ARGUMENT", "not_sent");
    let again = CreateSessionRequest { session_id: session.id.clone(), ..Default::default() };
    assert_status(
        &plain_call(daemon, again, WAIT_TIMEOUT).await.unwrap_err(),
        Code::AlreadyExists,
        "SESSION_EXISTS",
        "not_sent",
    );
    let full = plain_call(daemon, CreateSessionRequest::default(), WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&full, Code::ResourceExhausted, "POOL_EXHAUSTED", "not_sent");
    assert!(full.get_details_retry_info().unwrap().retry_delay.is_some());
}

#[tokio::test]
async fn a_long_message_in_any_script_still_arrives_with_its_reason() {
    let session = Daemon::shared().session();
    let failed =
        plain_call(&session.daemon, script(&session, "throw Error('語'.repeat(1e5))"), WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&failed, Code::FailedPrecondition, "SCRIPT_FAILED", "sent");
    assert_contains(failed.message(), "語語語");
}

#[tokio::test]
async fn a_request_over_the_limit_gets_our_reason() {
    let session = Daemon::shared().session();
    let files = vec![File { name: "a".into(), data: vec![0; 64 << 20], ..Default::default() }];
    let upload =
        UploadRequest { session_id: session.id.clone(), selector: "input".into(), files, ..Default::default() };
    let refusal = plain_call(&session.daemon, upload, WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&refusal, Code::InvalidArgument, "LIMIT_EXCEEDED", "not_sent");
}

#[tokio::test]
async fn a_reply_too_large_for_the_client_leaves_the_session_usable() {
    let session = Daemon::shared().session();
    let large = || script(&session, "'x'.repeat(5e6)");
    assert_eq!(plain_call(&session.daemon, large(), WAIT_TIMEOUT).await.unwrap_err().code(), Code::OutOfRange);
    session.js("document.body.innerHTML = `<p hidden>${'x'.repeat(5e6)}`; 0");
    let text = GetTextRequest { session_id: session.id.clone(), selector: "p".into(), options: large().options };
    assert_eq!(plain_call(&session.daemon, text, WAIT_TIMEOUT).await.unwrap_err().code(), Code::OutOfRange);
    let client = Client::connect(&session.daemon.address).await.unwrap();
    assert!(client.call(large()).await.unwrap().value == Some("x".repeat(5_000_000).into()));
}

/// By gRPC-Web, where no client library ends the call at the deadline first.
fn web_call<R: Rpc>(daemon: &Daemon, request: &R, timeout: &str) -> Answer {
    let message = request.encode_to_vec();
    let frame = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    daemon.request(
        "POST",
        R::PATH,
        &[("content-type", "application/grpc-web+proto"), ("grpc-timeout", timeout)],
        &frame,
    )
}

#[test]
fn grpc_web_is_served_on_the_same_port() {
    let session = Daemon::shared().session();
    let body = web_call(&session.daemon, &script(&session, "'web'"), "1M").body;
    let (message, trailers) = body[5..].split_at(u32::from_be_bytes(body[1..5].try_into().unwrap()) as usize);
    assert_eq!(ExecuteJsResponse::decode(message).unwrap().value, Some("web".into()));
    assert_contains(&*String::from_utf8_lossy(trailers), "grpc-status:0");
}

#[test]
fn a_deadline_ends_the_call_with_our_diagnosis() {
    let page = Page::with("<button>Sign in</button>");
    let options = Some(Options { timeout_ms: 600_000, ..Default::default() });
    let click =
        ClickRequest { session_id: page.id.clone(), selector: "text=Sing in".into(), options, ..Default::default() };
    let status = Status::from_header_map(&web_call(&page.daemon, &click, "2S").headers).unwrap();
    assert_status(&status, Code::NotFound, "ELEMENT_NOT_FOUND", "not_sent");
    assert_contains(status.message(), r#"Nearest: button "Sign in""#);
}

#[test]
fn a_call_whose_deadline_passes_in_the_queue_never_runs() {
    let page = Page::with("");
    let first = page.during("execute_js", json!({"script": "await fetch('/gate'); 0"}), || {
        let queued = web_call(&page.daemon, &script(&page, "seen.push(1)"), "100m");
        assert_status(
            &Status::from_header_map(&queued.headers).unwrap(),
            Code::DeadlineExceeded,
            "TIMED_OUT",
            "not_sent",
        );
        page.site.release("/gate");
    });
    first.ok();
    assert_eq!(page.seen(), json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_that_hangs_up_frees_the_session() {
    let page = Page::with("");
    let client = Client::connect(&page.daemon.address).await.unwrap();
    let options = Some(Options { timeout_ms: 600_000, ..Default::default() });
    let click = ClickRequest { session_id: page.id.clone(), selector: "#none".into(), options, ..Default::default() };
    let calling = tokio::spawn(async move { client.call(click).await });
    wait_until("the click runs", || page.describe()["status"] == "busy");
    calling.abort();
    assert_eq!(page.js("1"), 1);
}

#[tokio::test]
async fn a_download_streams_in_pieces_that_any_client_takes() {
    let data: Vec<u8> = (0..=255).cycle().take(5_000_000).collect();
    let page = Page::blank(Site::new().reply("/big", Reply::attachment("big.bin", data.clone())));
    page.go("/big");
    let client = Client::connect(&page.daemon.address).await.unwrap();
    let request = ReadDownloadRequest { session_id: page.id.clone(), ..Default::default() };
    let options = Some(Options { timeout_ms: u32::MAX, ..Default::default() });
    let refusal = client.stream(ReadDownloadRequest { options, ..request.clone() }).await.err();
    assert_eq!(refusal.unwrap().reason, "LIMIT_EXCEEDED");
    let pieces: Vec<_> = client.stream(request).await.unwrap().try_collect().await.unwrap();
    assert_eq!(pieces[0].download.as_ref().unwrap().name, "big.bin");
    assert!(pieces.iter().all(|piece| piece.encoded_len() < 4 << 20));
    assert!(pieces.into_iter().flat_map(|piece| piece.data).eq(data));
}

#[tokio::test]
async fn grpc_needs_the_token_and_health_does_not() {
    let daemon = Serve::new().token("open-sesame").start();
    let refusal = plain_call(&daemon, ListSessionsRequest::default(), WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&refusal, Code::Unauthenticated, "UNAUTHENTICATED", "not_sent");
    let client = Client::connect(&daemon.address).await.unwrap().with_token("open-sesame").unwrap();
    client.call(ListSessionsRequest::default()).await.unwrap();
    let mut statuses =
        HealthClient::new(channel(&daemon).await).watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    daemon.wait_until_healthy();
    while statuses.message().await.unwrap().unwrap().status() != ServingStatus::Serving {}
}

#[tokio::test]
async fn health_is_not_serving_while_chrome_cannot_start() {
    let daemon = Daemon::start(&["--chrome=false"]);
    let refusal = plain_call(&daemon, CreateSessionRequest::default(), WAIT_TIMEOUT).await.unwrap_err();
    assert_status(&refusal, Code::Unavailable, "BROWSER_UNAVAILABLE", "not_sent");
    for service in ["", "browserd.v1.ElementService"] {
        let reply =
            HealthClient::new(channel(&daemon).await).check(HealthCheckRequest { service: service.into() }).await;
        assert_eq!(reply.unwrap().into_inner().status(), ServingStatus::NotServing);
    }
}

macro_rules! reflection_test {
    ($name:ident, $version:ident) => {
        #[tokio::test]
        async fn $name() {
            use tonic_reflection::pb::$version::server_reflection_client::ServerReflectionClient;
            use tonic_reflection::pb::$version::server_reflection_request::MessageRequest as Ask;
            use tonic_reflection::pb::$version::server_reflection_response::MessageResponse as Told;

            let daemon = Daemon::shared();
            let asks =
                [Ask::ListServices("".into()), Ask::FileContainingSymbol("browserd.v1.ElementService.Click".into())];
            let asks = asks.map(|ask| tonic_reflection::pb::$version::ServerReflectionRequest {
                host: "".into(),
                message_request: Some(ask),
            });
            let mut client = ServerReflectionClient::new(channel(&daemon).await);
            let replies = client.server_reflection_info(futures_util::stream::iter(asks)).await.unwrap().into_inner();
            let replies: Vec<_> = replies.map_ok(|reply| reply.message_response.unwrap()).try_collect().await.unwrap();
            let [Told::ListServicesResponse(listed), Told::FileDescriptorResponse(files)] = &replies[..] else {
                panic!("{replies:?}");
            };
            for service in ["browserd.v1.SessionService", "browserd.v1.FlowService", "grpc.health.v1.Health"] {
                assert!(listed.service.iter().any(|listed| listed.name == service), "{service}");
            }
            let file = FileDescriptorProto::decode(&files.file_descriptor_proto[0][..]).unwrap();
            let comments = file.source_code_info.unwrap().location;
            assert!(comments.iter().any(|comment| comment.leading_comments().contains("Clicks an element")));
        }
    };
}

reflection_test!(reflection_v1_describes_the_services_with_their_comments, v1);
reflection_test!(reflection_v1alpha_describes_the_services_with_their_comments, v1alpha);
