//! Answers requests from a HAR, whoever wrote it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::error::{Error, Result};
use crate::exchange::MASK;
use crate::http_message::{Answer, Handling, Headers, is_token};
use crate::words::{fits, shorten};

/// Parameters by which pages get past caches. The first is for a number that has no name.
const CACHE_BUSTERS: &[&str] = &["", "_", "_t", "_dc", "t", "ts", "cb", "nocache", "timestamp", "cachebust"];

pub struct Replay {
    recorded: Vec<Recorded>,
    /// The places of the entries of each method and URL.
    places: HashMap<(String, String), Vec<u32>>,
    /// The same for each method and URL without its time, where there is one or a part of it is masked.
    loose_places: BTreeMap<(String, String), Vec<u32>>,
}

/// A request that is to be answered.
pub struct Asked<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub body: &'a str,
}

struct Recorded {
    /// It is `None` if it cannot be compared, being cut, masked or different each time.
    request_body: Option<String>,
    /// It is `None` if the file lacks the body.
    handling: Option<Handling>,
}

#[derive(Deserialize)]
struct File {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
struct Response {
    status: f64,
    headers: Option<Vec<Header>>,
    content: Option<Content>,
    #[serde(rename = "redirectURL")]
    redirect_url: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    size: Option<f64>,
    mime_type: Option<String>,
    text: Option<String>,
    encoding: Option<String>,
    comment: Option<String>,
    #[serde(rename = "_file")]
    file: Option<String>,
}

impl Replay {
    pub fn parse(text: &str) -> Result<Self> {
        let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            // It quotes a misplaced string whole, and then says what it expected and where.
            let problem = error.to_string();
            let (found, expected) = problem.split_at(problem.rfind(", expected ").unwrap_or(problem.len()));
            let advice = if error.line() == 1 && error.column() <= 2 { ". Give the text of the .har file" } else { "" };
            Error::invalid(format!("har is not a HAR: {}{}{advice}", shorten(found, 200), shorten(expected, 200)))
        })?;
        let mut replay = Self { recorded: Vec::new(), places: HashMap::new(), loose_places: BTreeMap::new() };
        for (Entry { request, response }, place) in file.log.entries.into_iter().zip(0..) {
            let invalid = |problem| Error::invalid(format!("entry {} of the HAR {problem}", place + 1));
            let url = normal_url(&request.url).ok_or_else(|| invalid("has no whole URL"))?;
            let (method, timeless) = (request.method.to_ascii_uppercase(), without_time(&url));
            if timeless != url || url.contains(MASK) {
                replay.loose_places.entry((method.clone(), timeless)).or_default().push(place);
            }
            replay.places.entry((method, url)).or_default().push(place);
            let request_body = request.post_data.and_then(comparable);
            replay.recorded.push(Recorded { request_body, handling: handling(response).map_err(invalid)? });
        }
        if replay.recorded.is_empty() {
            return Err(Error::invalid("the HAR has no entries"));
        }
        Ok(replay)
    }

    pub fn entry_count(&self) -> usize {
        self.recorded.len()
    }

    /// The first fitting entry that is not among those `served`, or else the last. The error says what is lacking.
    pub fn answer(&self, asked: &Asked, served: &mut BTreeSet<u32>) -> std::result::Result<Handling, &'static str> {
        let key = (asked.method.to_owned(), normal_url(asked.url).unwrap_or_default());
        let places = self.places.get(&key).or_else(|| self.loosely(asked.method, &key.1)).ok_or("no entry")?;
        let body = normal_body(asked.body);
        let with_body = |wanted: Option<&str>| -> Vec<u32> {
            let fits = |place: &u32| self.recorded[*place as usize].request_body.as_deref() == wanted;
            places.iter().copied().filter(fits).collect()
        };
        let mut fitting =
            Some(with_body(Some(&body))).filter(|same| !same.is_empty()).unwrap_or_else(|| with_body(None));
        if fitting.is_empty() {
            return Err("no entry with the same request body");
        }
        fitting.retain(|place| self.recorded[*place as usize].handling.is_some());
        let place = fitting.iter().find(|place| !served.contains(place)).or(fitting.last()).ok_or("no body")?;
        served.insert(*place);
        self.recorded[*place as usize].handling.clone().ok_or("no body")
    }

    fn loosely(&self, method: &str, url: &str) -> Option<&Vec<u32>> {
        let key = (method.to_owned(), without_time(url));
        let fits_masked = |(known, pattern): &(String, String)| {
            known == method && pattern.contains(MASK) && fits(&pattern.replace(MASK, "*"), &key.1)
        };
        self.loose_places.get(&key).or_else(|| Some(self.loose_places.iter().find(|(known, _)| fits_masked(known))?.1))
    }
}

fn without_time(url: &str) -> String {
    let Some((path, query)) = url.split_once('?') else { return url.into() };
    let is_time = |pair: &&str| {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        CACHE_BUSTERS.contains(&name) && matches!(value.len(), 10 | 13) && value.parse::<u64>().is_ok()
    };
    format!("{path}?{}", query.split('&').filter(|pair| !is_time(pair)).collect::<Vec<_>>().join("&"))
}

fn normal_url(url: &str) -> Option<String> {
    let mut url = Url::parse(url).ok()?;
    url.set_fragment(None);
    Some(url.into())
}

/// JSON is the same whatever its spacing and the order of its keys.
fn normal_body(body: &str) -> String {
    serde_json::from_str(body).map_or_else(
        |_| body.to_owned(),
        |mut json: Value| {
            json.sort_all_objects();
            json.to_string()
        },
    )
}

fn comparable(sent: Content) -> Option<String> {
    let varies = sent.comment.is_some() || sent.mime_type.is_some_and(|kind| kind.starts_with("multipart/"));
    sent.text
        .filter(|text| !(varies || text.is_empty() || text.contains(MASK) || text.contains("{{")))
        .map(|text| normal_body(&text))
}

fn handling(response: Response) -> std::result::Result<Option<Handling>, &'static str> {
    let (status, content) = (response.status as u32, response.content.unwrap_or_default());
    if !(200..600).contains(&status) {
        return Ok(Some(Handling::Abort));
    }
    if content.file.is_some() {
        return Err("has its body in a file of its own. Record it with the content embedded");
    }
    let headers = response.headers.into_iter().flatten().map(|header| (header.name, header.value));
    let mut headers = Headers::from_lines(headers);
    // A masked cookie would take the place of the session's real one.
    headers.0.retain(|(name, value)| {
        let is_masked = name.eq_ignore_ascii_case("set-cookie") && value.contains(MASK);
        is_token(name) && !is_masked && !value.contains(['\r', '\0'])
    });
    for (name, value) in [("content-type", content.mime_type), ("location", response.redirect_url)] {
        if let Some(value) = value.filter(|value| value.contains('/') && !value.contains(char::is_control)) {
            headers.set_default(name, value);
        }
    }
    let body = match (content.text, content.encoding.as_deref()) {
        (Some(text), Some("base64")) => STANDARD_PAD_INDIFFERENT
            .decode(text.split_ascii_whitespace().collect::<String>())
            .map_err(|_| "has a body that is not base64")?,
        (Some(text), _) => {
            headers.declare_text(&text);
            text.into()
        }
        (None, _) if content.size > Some(0.0) && status < 300 => return Ok(None),
        (None, _) if status == 304 => return Ok(None),
        (None, _) => Vec::new(),
    };
    // DevTools notes a cached body under the status that confirmed it.
    let status = if status == 304 { 200 } else { status };
    Ok(Some(Handling::Answer(Answer::new(status, headers, body.into()))))
}
