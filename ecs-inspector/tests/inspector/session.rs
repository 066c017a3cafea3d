//! A game with an inspector, and a browser's end of it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use ecs_inspector::{Inspector, InspectorBuilder};
use ecs_net::prelude::v2::*;
pub(crate) use serde_json::{Value, json};

use crate::fleet::{Fleet, Game};

/// Where an inspector listens.
#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) host: String,
    pub(crate) token: String,
}

impl Address {
    pub(crate) fn of(inspector: &Inspector<Fleet>) -> Self {
        let parts = Vec::from_iter(inspector.url().split('/'));
        Self { host: parts[2].into(), token: parts[3].into() }
    }

    pub(crate) fn open(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        // The server may refuse it before it is all sent.
        _ = stream.write_all(text.as_bytes());
        stream
    }

    /// The whole response, which is empty if the connection was closed without one.
    pub(crate) fn exchange(&self, text: &str) -> String {
        let mut response = String::new();
        _ = self.open(text).read_to_string(&mut response);
        response
    }

    pub(crate) fn get(&self, path: &str) -> String {
        format!(
            "GET /{}/{path} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n",
            self.token, self.host
        )
    }

    pub(crate) fn post(&self, body: &str) -> String {
        let head = self.get("api").replacen("GET", "POST", 1);
        format!("{}Content-Length: {}\r\n\r\n{body}", &head[..head.len() - 2], body.len())
    }
}

pub(crate) struct Session {
    pub(crate) game: Game,
    pub(crate) inspector: Inspector<Fleet>,
    pub(crate) address: Address,
}

impl Session {
    pub(crate) fn with(buoys: usize, builder: InspectorBuilder<Fleet>) -> Self {
        let inspector = builder.port(0).start().unwrap();
        Self { game: Game::new(buoys), address: Address::of(&inspector), inspector }
    }

    /// One that allows edits, and is paused before its first frame.
    pub(crate) fn paused(buoys: usize) -> (Self, TcpStream) {
        let mut session = Self::with(buoys, Inspector::builder().allow_edits().history(5));
        let page = session.address.open(&session.address.get("visit"));
        let mut pause = session.address.open(&session.address.post(r#"{"edit": {"pause": {}}}"#));
        // The frames until then are counted, but none is run.
        assert!((0..60_000).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            !session.serve()
        }));
        pause.read_exact(&mut [0]).unwrap();
        (session, page)
    }

    pub(crate) fn serve(&mut self) -> bool {
        self.inspector.serve(&mut self.game.world, [&mut self.game.schedule])
    }

    /// Runs the game until the answer has come.
    pub(crate) fn ask(&mut self, request: Value) -> Result<Value, Value> {
        let address = self.address.clone();
        let browser =
            std::thread::spawn(move || address.exchange(&address.post(&request.to_string())));
        while !browser.is_finished() {
            if self.serve() {
                self.game.run_frame();
            }
        }
        let response = browser.join().unwrap();
        let body = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
        if response.starts_with("HTTP/1.1 200") { Ok(body) } else { Err(body) }
    }

    #[track_caller]
    pub(crate) fn look(&mut self, name: &str, fields: Value) -> Value {
        self.ask(json!({"look": {name: fields}})).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&mut self, name: &str, fields: Value) {
        self.ask(json!({"edit": {name: fields}})).unwrap();
    }

    pub(crate) fn named(&self, name: &str) -> Entity {
        self.game.world.index::<Name>().get(name).next().unwrap()
    }
}

/// The value at `pointer` in each item of a list.
pub(crate) fn each(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|it| it.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

/// The item of a list that has this name.
#[track_caller]
pub(crate) fn find<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|it| it["name"] == name || it["label"] == name).unwrap()
}
