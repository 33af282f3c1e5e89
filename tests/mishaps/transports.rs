//! Clients and servers that stall or send odd input.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{TestEnv, wait_until};

/// It only keeps a broken build from hanging, and is shorter than the product's own timeouts.
const DEADLINE: Duration = Duration::from_secs(15);

struct Mcp {
    child: Child,
    replies: Receiver<Value>,
}

impl Mcp {
    fn start(shell: &TestEnv) -> Self {
        let mut child = shell.command("mcp").stdin(Stdio::piped()).spawn().unwrap();
        let (lines, (tell, replies)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        thread::spawn(move || {
            lines.for_each(|line| _ = tell.send(serde_json::from_str(&line.unwrap()).unwrap()));
        });
        let (mcp, client) = (Self { child, replies }, json!({"name": "test", "version": "1"}));
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        mcp.request(0, "initialize", hello);
        mcp.reply();
        mcp.send(br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        mcp
    }

    fn send(&self, line: &[u8]) {
        self.child.stdin.as_ref().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn request(&self, id: u32, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send(request.to_string().as_bytes());
    }

    #[track_caller]
    fn reply(&self) -> Value {
        self.replies.recv_timeout(DEADLINE).expect("a reply")
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn an_unreadable_mcp_line_gets_an_error_with_its_id() {
    let mcp = Mcp::start(&TestEnv::without_ledger());
    let call = |text: &[u8]| {
        let start = br#"{"jsonrpc":"2.0","method":"tools/call","params":{"id":1,"name":"a,}\""#;
        [start, text, br#""},"id":7}"#].concat()
    };
    for (line, code, id) in [
        (call(br"\ud83d"), -32700, json!(7)),
        (call(b"\xff"), -32700, json!(7)),
        (call(b"\t"), -32700, json!(7)),
        (call(&vec![b'x'; 16 << 20]), -32600, json!(7)),
        (br#"{"id":"a","method":"ping","params":{"#.into(), -32700, json!("a")),
        (br#"{"id":8,"method":"ping"}"#.into(), -32600, json!(8)),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#.into(), -32600, Value::Null),
        (b"[]".into(), -32600, Value::Null),
        (b"hello".into(), -32700, Value::Null),
    ] {
        mcp.send(&line);
        let reply = mcp.reply();
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{reply}");
    }
    for needs_no_answer in ["", r#"{"method":"notifications/x"}"#, r#"{"id":1,"error":1}"#] {
        mcp.send(needs_no_answer.as_bytes());
    }
    mcp.request(9, "ping", json!({}));
    assert_has!(mcp.reply(), {"id": 9, "result": {}});
}

#[test]
fn a_remote_mcp_stays_responsive_while_its_server_is_paused() {
    let paused = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", paused.local_addr().unwrap());
    let shell = TestEnv::without_ledger().with_var("TALLYBOOK_URL", &url);
    let mut mcp = Mcp::start(&shell.with_var("TALLYBOOK_TOKEN", "tb_token"));
    let create = json!({"name": "task_create", "arguments": {"title": "T", "key": "k"}});
    mcp.request(1, "tools/call", create.clone());
    let _first = paused.accept().unwrap();
    mcp.request(2, "ping", json!({}));
    assert_has!(mcp.reply(), {"id": 2, "result": {}});

    mcp.send(br#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}"#);
    mcp.request(3, "tools/call", json!({"name": "task_show"}));
    assert_has!(mcp.reply(), {"id": 3});

    mcp.request(4, "tools/call", create);
    let _second = paused.accept().unwrap();
    shell.sh(&format!("kill -TERM {}", mcp.child.id())).exits(0);
    wait_until(|| mcp.child.try_wait().unwrap().is_some());
}

fn connect(server: &Server, sent: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(server.url.strip_prefix("http://").unwrap()).unwrap();
    socket.set_read_timeout(Some(DEADLINE)).unwrap();
    socket.write_all(sent).unwrap();
    socket
}

#[track_caller]
fn status(socket: &mut TcpStream) -> String {
    let mut start = [0; 12];
    socket.read_exact(&mut start).expect("an answer");
    String::from_utf8_lossy(&start[9..]).into()
}

#[test]
fn requests_get_past_idle_streams_and_stalled_connections() {
    let shell = TestEnv::with_ledger("sqlite");
    for kind in ["stream", "silent", "stalled body"] {
        let server = Server::start(&shell, "");
        let token = server.link().split_once('=').unwrap().1.to_owned();
        let head = |route: &str, length: usize| {
            let headers = format!("Host: localhost\r\nAuthorization: Bearer {token}");
            format!("{route} HTTP/1.1\r\n{headers}\r\nContent-Length: {length}\r\n\r\n")
        };
        let padding = " ".repeat(70_000);
        let mut bystander = server.client(&shell, &kind[..6], "read").follow("/v1/events");
        let sent = match kind {
            "stream" => head("GET /v1/events", 0),
            "silent" => String::new(),
            _ => head("POST /v1/sessions", 100_000) + &padding,
        };
        let _crowd: Vec<_> = (0..530).map(|_| connect(&server, sent.as_bytes())).collect();
        let body = padding + r#"{"agent":"dev"}"#;
        let request = head("POST /v1/sessions", body.len()) + &body;
        assert_eq!(status(&mut connect(&server, request.as_bytes())), "201", "{kind}");
        assert!(bystander.next().is_some(), "{kind}");
    }
}

#[test]
fn an_empty_value_that_matters_means_over_http_what_it_does_on_the_command_line() {
    let shell = TestEnv::with_ledger("sqlite");
    shell.create("Title --body Text");
    let server = Server::start(&shell, "");
    let client = server.client(&shell, "op", "operator");
    let patch = |edit: Value| client.send("PATCH", "/v1/tasks/1", &edit.to_string());
    for field in ["title", "from", "to", "thread", "priority", "key"] {
        patch(json!({"revision": 1, "labels": ["a"], field: ""})).fails(400, "invalid_input");
    }
    shell.fails("task edit 1 --revision 1 --parent ''", 2, "not_found");
    patch(json!({"revision": 1, "labels": ["a"], "parent": ""})).fails(404, "not_found");
    patch(json!({"revision": 1, "body": ""})).is(200);
    assert_eq!(shell.show("1")["body"], Value::Null);

    let agent = shell.agent("dev");
    agent.ok("task claim 1");
    let report = agent.report_done("1");
    assert_ne!(
        client.post("/v1/tasks/1/reject", json!({"report_id": "", "reason": "r"})).status,
        200
    );
    client.post("/v1/tasks/1/reject", json!({"report_id": report, "reason": "r"})).is(200);
}

#[cfg(target_os = "linux")]
#[test]
fn the_binary_is_position_independent() {
    const ET_DYN: u16 = 3;
    let mut header = [0; 18];
    std::fs::File::open(env!("CARGO_BIN_EXE_tallybook")).unwrap().read_exact(&mut header).unwrap();
    assert_eq!(&header[..4], b"\x7fELF");
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), ET_DYN);
}
