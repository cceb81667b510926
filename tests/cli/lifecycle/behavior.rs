//! `behavior-diff`, against a real server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::world::World;

/// Answers each request line with a status, a content type and a body, or else echoes the request's body.
fn serve(routes: &'static [(&str, u16, &str, &str)]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let head: Vec<String> = stream
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let length = head
                .iter()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                .unwrap_or(0);
            let mut sent = String::new();
            stream
                .by_ref()
                .take(length)
                .read_to_string(&mut sent)
                .unwrap();
            let route = routes
                .iter()
                .find(|route| head[0].starts_with(&format!("{} ", route.0)));
            let (_, status, kind, body) =
                route
                    .copied()
                    .unwrap_or(("", 201, "application/json", &sent));
            let length = body.len();
            write!(stream.get_mut(), "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
    });
    url
}

fn capture(world: &World, url: &str, extra: &str, out: &str) -> crate::world::Run {
    let routes = json!([{"path": "/tax"}, {"path": "/page"}, {"method": "post", "path": "/echo", "body": {"é": 1}}, {"path": extra}]);
    world.project.write(
        "routes.json",
        json!({"baseUrl": url, "routes": routes}).to_string(),
    );
    world.run(&format!(
        "behavior-diff capture --config routes.json --out {out}"
    ))
}

#[test]
fn two_captures_are_compared_route_by_route() {
    const JSON: &str = "application/json";
    let world = World::new();
    let old = serve(&[
        (
            "GET /tax",
            200,
            JSON,
            r#"{"a": 1.0, "b": [1, 2, 3], "c": null}"#,
        ),
        ("GET /page", 200, "text/html", "x"),
    ]);
    let same = serve(&[
        (
            "GET /tax",
            200,
            "application/json; charset=utf-8",
            r#"{"c":null,"b":[1,2,3],"a":1}"#,
        ),
        ("GET /page", 200, "text/html", "x"),
    ]);
    let new = serve(&[
        ("GET /tax", 200, JSON, r#"{"a": 1, "b": [1, 5]}"#),
        ("GET /page", 500, "text/plain", "x"),
    ]);
    for (url, extra, out) in [
        (&old, "/one", "old.json"),
        (&same, "/one", "same.json"),
        (&new, "/two words", "new.json"),
    ] {
        capture(&world, url, extra, out).exits(0);
    }
    assert_eq!(
        world.project.json("old.json")["routes"][2]["body"],
        json!({"é": 1})
    );
    world
        .adlc("behavior-diff compare old.json same.json --record")
        .says(&["4 identical"]);
    let expected = json!({
        "identical": ["POST /echo"],
        "changed": [
            {"route": "GET /tax", "diffs": ["body.b.length: 3 -> 2", "body.b[1]: 2 -> 5", "body.c: null -> nothing"]},
            {"route": "GET /page", "diffs": ["status: 200 -> 500", r#"contentType: "text/html" -> "text/plain""#]},
        ],
        "added": ["GET /two words"],
        "removed": ["GET /one"],
    });
    assert_eq!(
        world
            .run("behavior-diff compare old.json new.json --json")
            .exits(2)
            .json(),
        expected
    );
}

#[test]
fn a_service_that_is_down_is_never_the_same() {
    let world = World::new();
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    capture(&world, &format!("http://{closed}"), "/", "down.json")
        .exits(1)
        .says(&["start the service"]);
    capture(&world, &serve(&[]), "/", "routes.json")
        .exits(1)
        .says(&["not a snapshot"]);
    world.project.write(
        "down.json",
        r#"{"routes": [{"method": "GET", "path": "/", "error": "refused"}]}"#,
    );
    world
        .run("behavior-diff compare down.json down.json")
        .exits(2)
        .says(&["unreachable"]);
    world.refused("behavior-diff compare routes.json down.json");
}
