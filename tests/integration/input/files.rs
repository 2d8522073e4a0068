//! Uploads and downloads.

use crate::support::*;

/// Every byte value, so that nothing may treat it as text.
fn binary(length: usize) -> Vec<u8> {
    (0..=255).cycle().take(length).collect()
}

fn file(name: &str, data: impl AsRef<[u8]>) -> Value {
    json!({"name": name, "data": base64(data)})
}

#[track_caller]
fn read(page: &Page, download: &Value) -> Answer {
    page.daemon.get(&format!("/sessions/{}/downloads/{}", page.id, download["id"].as_text()))
}

#[test]
fn uploaded_bytes_reach_the_server_with_their_name_and_type() {
    let form = "<form method=post action=/in enctype=multipart/form-data>\
        <label>Photo <input type=file name=f></label><button>Send</button>";
    let page = Page::open(Site::new().page("/", form));
    let data = binary(300_000);
    let receipt = page.receipt("upload", json!({"selector": "label=Photo", "files": [file("Süß 1.png", &data)]}));
    assert_eq!(receipt["value"], "Süß 1.png");
    page.click("text=Send");
    let body = page.site.request("/in").body;
    let expected = ["filename=\"Süß 1.png\"\r\nContent-Type: image/png\r\n\r\n".as_bytes(), &data, b"\r\n--"].concat();
    assert!(body.windows(expected.len()).any(|window| window == expected));
}

#[test]
fn upload_replaces_the_files_of_a_hidden_input_and_none_empties_it() {
    let page = Page::with(
        "<input type=file multiple hidden onchange='seen.push([...files].map(f => `${f.name} ${f.type} ${f.size}`))'>",
    );
    for files in
        [json!([file("a.txt", "abc"), {"name": "b", "mime_type": "x/y"}]), json!([file("c.json", "1")]), json!([])]
    {
        page.act("upload", json!({"selector": "input", "files": files}));
    }
    assert_eq!(page.seen(), json!([["a.txt text/plain 3", "b x/y 0"], ["c.json application/json 1"], []]));
}

#[test]
fn upload_answers_the_chooser_that_a_button_opens() {
    let picker = "<button onclick='const input = document.createElement(`input`); input.type = `file`;
        input.onchange = async () => innerText = await input.files[0].text(); \
        setTimeout(() => input.click())'>Attach</button>";
    for html in [picker, "<iframe src=$OTHER/picker></iframe>"] {
        let page = Page::open(Site::new().page("/", html).page("/picker", picker));
        page.act("upload", json!({"selector": "text=Attach", "files": [file("a.txt", "Arrived")]}));
        page.wait_for("text=Arrived");
    }
}

#[test]
fn a_plain_click_on_a_file_input_points_to_upload() {
    let page = Page::with("<input type=file>");
    assert_contains(
        &page.receipt("click", json!({"selector": "input", "settle": true}))["summary"],
        "a file chooser opened",
    );
    assert_eq!(page.receipt("upload", json!({"selector": "input", "files": [file("a", "")]}))["value"], "a");
}

#[test]
fn upload_refuses_paths_and_places_that_take_no_file() {
    let page = Page::with("<input type=file><button>Nothing</button>");
    for name in ["", "../a", "/etc/passwd", "a\\b", ".."] {
        page.call("upload", json!({"selector": "input", "files": [file(name, "x")]})).fails("INVALID_ARGUMENT");
    }
    let two = json!({"selector": "input", "files": [file("a", ""), file("b", "")]});
    page.call("upload", two).fails("ELEMENT_NOT_ACTIONABLE").saying("only one file");
    let answer = page.briefly("upload", json!({"selector": "button", "files": [file("a", "")]}));
    answer.fails("ELEMENT_NOT_ACTIONABLE").saying("no file chooser").with_input("sent");
}

#[test]
fn a_download_is_in_the_receipt_however_it_begins() {
    for control in [
        "<a id=go href=/report>Get</a>",
        "<a id=go href=/report target=_blank>Get</a>",
        "<a id=go href=/hop>Get</a>",
        "<a id=go href=/plain download=report.csv>Get</a>",
        "<a id=go href='data:,1;2' download=report.csv>Get</a>",
        "<form method=post action=/report><button id=go>Get</button></form>",
        "<button id=go onclick='window.open(`$OTHER/report`)'>Get</button>",
        "<iframe srcdoc='<a id=go href=/report>Get</a>'></iframe>",
        "<button id=go onclick='Object.assign(document.createElement(`a`),
           {href: window.URL.createObjectURL(new Blob([`1;2`])), download: `report.csv`}).click()'>Get</button>",
    ] {
        let site = Site::new().page("/", control).reply("/report", Reply::attachment("report.csv", "1;2"));
        let page = Page::open(
            site.reply("/hop", Reply::redirect("$OTHER/report")).reply("/plain", Reply::of("text/csv", "1;2")),
        );
        let receipt = page.click("#go");
        assert_eq!(column(&receipt["downloads"], "name"), json!(["report.csv"]), "{control}");
        assert_eq!(json!([receipt["url"], receipt["failed_requests"]]), json!([page.site.url("/"), []]), "{control}");
        assert_eq!(read(&page, &receipt["downloads"][0]).body, b"1;2");
        assert_eq!(column(&page.tabs(), "tab_id"), json!([1]), "{control}");
    }
}

#[test]
fn navigating_to_a_file_downloads_it_and_keeps_the_page() {
    let page =
        Page::open(Site::new().page("/", "").reply("/big", Reply::attachment("../../big.bin", binary(5_000_000))));
    let reply = page.go("/big");
    assert_eq!(reply["url"], page.site.url("/"));
    let answer = read(&page, &reply["receipt"]["downloads"][0]);
    assert!(answer.body == binary(5_000_000));
    assert_eq!(answer.headers["content-type"], "application/octet-stream");
    let listed = page.act("list_downloads", json!({}))["downloads"][0].take();
    assert_eq!(json!([listed["state"], listed["size_bytes"]]), json!(["completed", 5_000_000]));
    assert_lacks(&listed["name"], "/");
}

#[test]
fn reading_a_download_waits_for_its_end() {
    let site = Site::new().page("/", "<a href=/slow>Get</a>");
    let page = Page::open(site.reply("/slow", Reply::attachment("slow.bin", binary(5000)).unfinished()));
    let download = page.click("a")["downloads"][0].take();
    assert_eq!(download["state"], "in_progress");
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| read(&page, &download));
        assert_eq!(page.text("a"), "Get");
        page.site.release("/slow");
        assert!(reading.join().unwrap().body == binary(5000));
    });
}

#[test]
fn downloads_belong_to_their_session() {
    let (page, other) = (Page::blank(Site::new().reply("/a", Reply::attachment("a", "1"))), Page::with(""));
    let download = page.go("/a")["receipt"]["downloads"][0].take();
    assert_eq!(other.act("list_downloads", json!({}))["downloads"], json!([]));
    read(&other, &download).fails("FILE_NOT_FOUND");
    read(&page, &json!({"id": "..%2Fprofile"})).fails("FILE_NOT_FOUND");
}

#[test]
fn a_link_to_a_pdf_is_a_download() {
    let site = Site::new()
        .page("/", "<a href=/bill.pdf>Bill</a>")
        .reply("/bill.pdf", Reply::of("application/pdf", "%PDF-1.4"));
    let page = Page::open(site);
    assert_eq!(column(&page.click("a")["downloads"], "name"), json!(["bill.pdf"]));
    assert_eq!(page.text("a"), "Bill");
}

#[test]
fn a_small_file_can_be_given_as_text() {
    let page = Page::with("<input id=f type=file>");
    page.act("upload", json!({"selector": "#f", "files": [{"name": "a.txt", "text": "Größe"}]}));
    assert_eq!(page.js("f.files[0].text()"), "Größe");
    let both = json!({"selector": "#f", "files": [{"name": "a", "text": "a", "data": "YQ=="}]});
    page.call("upload", both).fails("INVALID_ARGUMENT");
}

#[test]
fn a_file_that_the_page_saves_through_a_picker_is_a_download() {
    let page = Page::with(
        "<button onclick='showSaveFilePicker({suggestedName: `plan.txt`}).then(async handle => {
           const file = await handle.createWritable(); await file.write(`two rooms`);
           await file.write({type: `write`, position: 0, data: new Blob([`six`])}); await file.close() })'>Save",
    );
    let download = page.receipt("click", json!({"selector": "button", "settle": true}))["downloads"][0].take();
    assert_eq!((&download["name"], read(&page, &download).body), (&json!("plan.txt"), b"six rooms".to_vec()));
}
