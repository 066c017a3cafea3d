//! Who is let in, the limits, and browsers that are slow or gone.

use std::io::Read;

use ecs_inspector::Inspector;

use crate::fleet::Fleet;
use crate::session::*;

fn start() -> (Inspector<Fleet>, Address) {
    let inspector = Inspector::builder().port(0).start().unwrap();
    let address = Address::of(&inspector);
    (inspector, address)
}

fn status(response: &str) -> &str {
    response.get(9..12).unwrap_or_default()
}

#[test]
fn only_this_run_s_token_on_loopback_from_the_page_itself_is_let_in() {
    let ((_inspector, address), (_other, other)) = (start(), start());
    assert!(
        address.host.starts_with("127.0.0.1:")
            && address.token.len() == 32
            && address.token != other.token
    );
    let port = &address.host["127.0.0.1".len()..];
    let (host, token) = (format!("Host: {}", address.host), &address.token[..]);
    let with = |header: &str| format!("{host}\r\n{header}");
    for (old, new, expected) in [
        (&host[..], host.clone(), "200"),
        (&host, format!("Host: localhost{port}"), "200"),
        (&host, with(&format!("Origin: http://{}", address.host)), "200"),
        (&host, format!("Host: rebound.example{port}"), "403"),
        (&host, format!("Host: {}", other.host), "403"),
        (&host, with("Host: rebound.example"), "403"),
        (&host, "Accept: */*".into(), "403"),
        (&host, with("Origin: null"), "403"),
        (&host, with(&format!("Origin: http://{}", other.host)), "403"),
        (token, other.token.clone(), "403"),
        (token, token[1..].into(), "403"),
        (token, String::new(), "403"),
        ("main.js", "../Cargo.toml".into(), "404"),
        ("GET", "OPTIONS".into(), "404"),
    ] {
        let response = address.exchange(&address.get("main.js").replacen(old, &new, 1));
        assert_eq!(status(&response), expected, "{new}");
        assert!(
            response.contains("content-security-policy: default-src 'none'; script-src 'self';")
        );
        assert!(!response.contains("access-control-") && !response.contains(token));
    }
}

#[test]
fn every_file_of_the_page_is_served() {
    let (_inspector, address) = start();
    let page = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("page");
    let files =
        [page.clone(), page.join("views")].into_iter().flat_map(|it| it.read_dir().unwrap());
    for file in files.map(|it| it.unwrap().path()).filter(|it| it.is_file()) {
        let name = file.strip_prefix(&page).unwrap().to_str().unwrap().replace('\\', "/");
        let response = address.exchange(&address.get(&name));
        assert!(response.ends_with(&std::fs::read_to_string(&file).unwrap()), "{name}");
    }
}

#[test]
fn a_large_or_malformed_request_is_refused_without_the_game() {
    let (_inspector, address) = start();
    let claims_much = address.post("").replace("Content-Length: 0", "Content-Length: 65537");
    let chunk = format!("10001\r\n{}", " ".repeat(0x10001));
    let sends_much =
        address.post("").replace("Content-Length: 0", "Transfer-Encoding: chunked") + &chunk;
    for (request, expected) in [
        (claims_much, "413"),
        (sends_much, "413"),
        (address.post("{"), "400"),
        (address.post(r#"{"edit": {"despawn": {"entity": "12"}}}"#), "400"),
        (address.post(&"[".repeat(60_000)), "400"),
    ] {
        assert_eq!(status(&address.exchange(&request)), expected);
    }
}

#[test]
fn connections_past_the_limit_are_closed_and_idle_ones_give_way() {
    let (_inspector, address) = start();
    let mut idle = Vec::from_iter((0..32).map(|_| address.open("GET /")));
    assert_eq!(address.exchange(&address.get("")), "");
    idle.iter_mut().for_each(|stream| _ = stream.read_to_end(&mut Vec::new()));
    assert_eq!(status(&address.exchange(&address.get(""))), "200");
}

#[test]
fn a_browser_that_reads_nothing_holds_nothing_up_and_one_that_has_left_edits_nothing() {
    let (mut session, _page) = Session::paused(5000);
    let search = json!({"look": {"search": {"query": "", "from": 0, "spent": 0, "columns": ["Place"], "rows": 200}}});
    let request = session.address.post(&search.to_string()).replace("close", "keep-alive");
    let _deaf = Vec::from_iter((0..4).map(|_| session.address.open(&request.repeat(200))));

    let argo = session.named("Argo");
    let despawn = json!({"edit": {"despawn": {"entity": argo}}}).to_string();
    let mut leaving = session.address.open(&session.address.post(&despawn));
    leaving.shutdown(std::net::Shutdown::Write).unwrap();
    // The server has one thread, so it has given the request up before it answers another.
    _ = leaving.read_to_end(&mut Vec::new());
    assert_eq!(status(&session.address.exchange(&session.address.get(""))), "200");
    assert_eq!(session.look("entity", json!({"entity": argo}))["entity"]["state"], "alive");
}

#[test]
fn a_port_that_is_taken_is_an_error_and_is_free_again_after_a_drop() {
    let (inspector, address) = start();
    let port = address.host.rsplit(':').next().unwrap().parse().unwrap();
    let error = Inspector::<Fleet>::builder().port(port).start().unwrap_err();
    assert!(
        error.to_string().starts_with(&format!("the inspector cannot listen on port {port}: "))
    );
    assert!(!format!("{inspector:?}").contains(&address.token));
    let mut page = address.open(&address.get("visit"));
    page.read_exact(&mut [0]).unwrap();
    drop(inspector);
    page.read_to_end(&mut Vec::new()).unwrap();
}
