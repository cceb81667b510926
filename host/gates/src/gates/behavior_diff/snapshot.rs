//! What an HTTP service answered, route by route.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use adlc_base::text::{self, without_credentials};
use adlc_base::{Error, Result, bail, err, limits};
use adlc_lifecycle::stamps::now;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http;

const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'"');
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    expecting = r#"an object with "baseUrl" and "routes""#
)]
struct Config {
    base_url: String,
    routes: Vec<Request>,
}

#[derive(Deserialize)]
struct Request {
    method: Option<String>,
    path: String,
    body: Option<Value>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = r#"a snapshot with "routes""#)]
pub struct Snapshot {
    base_url: Option<String>,
    captured_at: Option<String>,
    pub routes: Vec<Route>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    method: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub body: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Route {
    pub fn name(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), self.path)
    }
}

fn read<T: DeserializeOwned>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<T> {
    parse(&text::read_argument(path, &limits::DOCUMENT)?)
        .map_err(|cause| Error::syntax(path.display(), cause))
}

impl Snapshot {
    pub fn read(path: &Path) -> Result<Self> {
        let snapshot: Self = read(path, text::parse_json)?;
        if snapshot.routes.is_empty()
            || snapshot
                .routes
                .iter()
                .any(|route| route.status.is_none() && route.error.is_none())
        {
            return Err(err!("{} holds no answers", path.display())
                .hint("make it with `adlc behavior-diff capture`"));
        }
        Ok(snapshot)
    }

    /// One route after another, since a later one may show what an earlier one did.
    pub fn capture(path: &Path) -> Result<Self> {
        let Config { base_url, routes } = read(path, text::parse_jsonc)?;
        if routes.is_empty()
            || !["http://", "https://"]
                .iter()
                .any(|scheme| base_url.starts_with(scheme))
        {
            bail!(
                "{} needs a `baseUrl` that starts with http:// or https://, and a route",
                path.display()
            );
        }
        #[expect(
            deprecated,
            reason = "it has no post-quantum key exchange, and builds in a fraction of the time"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect or an error status is behaviour too, and a proxy's answer is not the service's.
        let options = ureq::Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0);
        let client: ureq::Agent = options
            .proxy(None)
            .allow_non_standard_methods(true)
            .build()
            .into();
        let capture = |request: &Request| {
            let method = request.method.as_deref().unwrap_or("GET").to_uppercase();
            let answer = request.send(&client, &method, &base_url);
            Route {
                method,
                path: request.path.clone(),
                ..answer.unwrap_or_else(|error| Route {
                    error: Some(error.to_string()),
                    ..Route::default()
                })
            }
        };
        Ok(Self {
            routes: routes.iter().map(capture).collect(),
            base_url: Some(without_credentials(&base_url)),
            captured_at: Some(now()),
        })
    }
}

impl Request {
    fn send(
        &self,
        client: &ureq::Agent,
        method: &str,
        base_url: &str,
    ) -> Result<Route, ureq::Error> {
        let url = format!(
            "{}/{}",
            base_url.trim_end_matches('/'),
            self.path.trim_start_matches('/')
        );
        let url = percent_encoding::utf8_percent_encode(&url, ESCAPED).collect::<String>();
        let mut request = http::Request::builder().method(method).uri(url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let names_type = self
            .headers
            .keys()
            .any(|name| name.eq_ignore_ascii_case("content-type"));
        let response = match &self.body {
            None if !matches!(method, "POST" | "PUT" | "PATCH") => client.run(request.body(())?),
            None => client.run(request.body("")?),
            Some(Value::String(text)) => client.run(request.body(text)?),
            Some(json) if names_type => client.run(request.body(json.to_string())?),
            Some(json) => client.run(
                request
                    .header("content-type", "application/json")
                    .body(json.to_string())?,
            ),
        };
        let (head, mut body) = response?.into_parts();
        let bytes = body
            .with_config()
            .limit(limits::DOCUMENT.most)
            .read_to_vec()?;
        let content_type = head
            .headers
            .get("content-type")
            .and_then(|value| value.to_str().ok())
            .map(String::from);
        let parsed = content_type
            .iter()
            .find(|kind| kind.contains("json"))
            .and_then(|_| text::parse_json(&text::decode(&bytes).ok()?).ok());
        let body = parsed
            .unwrap_or_else(|| json!({"textHash": text::sha256(&bytes), "bytes": bytes.len()}));
        Ok(Route {
            status: Some(head.status.as_u16()),
            content_type,
            body,
            ..Route::default()
        })
    }
}
