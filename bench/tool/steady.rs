//! An open loop: requests fall due at a fixed rate, however slow the replies are.
//!
//! Latency counts from when a request was due, so a stall is charged to every request that it held up. This uses `poll`
//! because Tokio's timers tick in milliseconds, which is longer than what it measures.

use std::{
    collections::VecDeque,
    fs,
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    num::NonZeroU32,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rustix::event::{PollFd, PollFlags, poll};

use crate::latency::summarize;

const CONNECTIONS: usize = 64;
/// Waking for each request would take the whole core. The delay counts as latency.
const SHORTEST_SLEEP: Duration = Duration::from_micros(100);
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Options {
    address: SocketAddr,
    /// One path to request a line
    paths: PathBuf,
    /// Requests a second
    #[arg(long)]
    rate: NonZeroU32,
    #[arg(long)]
    seconds: u32,
}

pub fn run(Options { address, paths, rate, seconds }: Options) -> Result<()> {
    let request = |path| format!("GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n");
    let requests: Vec<String> = fs::read_to_string(paths)?.lines().map(request).collect();
    let (latencies, elapsed) = send(address, &requests, rate.get(), rate.get().saturating_mul(seconds))?;
    println!("{}", summarize(latencies, elapsed)?);
    Ok(())
}

fn send(address: SocketAddr, requests: &[String], rate: u32, count: u32) -> Result<(Vec<Duration>, Duration)> {
    let mut idle = (0..CONNECTIONS).map(|_| Connection::open(address)).collect::<Result<VecDeque<_>>>()?;
    let (mut busy, mut latencies) = (Vec::new(), Vec::with_capacity(count as usize));
    let start = Instant::now();
    let due_times = (0..count).map(|number| start + Duration::from_secs(number.into()) / rate);
    let mut schedule = due_times.zip(requests.iter().cycle()).peekable();

    while schedule.peek().is_some() || !busy.is_empty() {
        let now = Instant::now();
        while let Some((due, request)) = schedule.next_if(|(due, _)| *due <= now && !idle.is_empty()) {
            let mut connection = idle.pop_front().expect("one is idle");
            connection.stream.write_all(request.as_bytes())?;
            busy.push((due, connection));
        }
        ensure!(busy.iter().all(|(due, _)| now < *due + PATIENCE), "a reply is over {PATIENCE:?} late");

        let next = schedule.peek().filter(|_| !idle.is_empty());
        let sleep = next.map_or(PATIENCE, |(due, _)| due.saturating_duration_since(now).max(SHORTEST_SLEEP));
        for at in readable(&busy, sleep)?.into_iter().rev() {
            let Some(reply) = busy[at].1.receive()? else { continue };
            let (due, connection) = busy.swap_remove(at);
            latencies.push(due.elapsed());
            idle.push_back(if reply.closes { Connection::open(address)? } else { connection });
        }
    }
    Ok((latencies, start.elapsed()))
}

/// The places of the connections that have something to read, in rising order.
fn readable(busy: &[(Instant, Connection)], sleep: Duration) -> Result<Vec<usize>> {
    let mut polled: Vec<_> =
        busy.iter().map(|(_, connection)| PollFd::new(&connection.stream, PollFlags::IN)).collect();
    poll(&mut polled, Some(&sleep.try_into()?))?;
    Ok((0..polled.len()).filter(|&at| !polled[at].revents().is_empty()).collect())
}

struct Connection {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Connection {
    fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect_timeout(&address, PATIENCE)?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, received: Vec::new() })
    }

    fn receive(&mut self) -> Result<Option<Reply>> {
        let mut piece = [0; 4096];
        let length = self.stream.read(&mut piece)?;
        ensure!(length > 0, "the server closed a connection without a reply");
        self.received.extend(&piece[..length]);
        Ok(Reply::parse(&self.received)?.inspect(|_| self.received.clear()))
    }
}

struct Reply {
    closes: bool,
}

impl Reply {
    /// Nothing until all of it is there.
    fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut head = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(head_length) = head.parse(bytes)? else { return Ok(None) };
        ensure!(head.code == Some(200), "a request failed: {}", String::from_utf8_lossy(bytes));
        let header =
            |name| head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|it| it.value);
        let length: usize = str::from_utf8(header("content-length").context("a reply has no length")?)?.parse()?;
        Ok((bytes.len() >= head_length + length).then(|| Self { closes: header("connection") == Some(b"close") }))
    }
}

#[cfg(test)]
mod tests {
    use std::{net::TcpListener, thread};

    use super::*;

    #[test]
    fn a_stall_is_charged_to_the_requests_that_could_not_be_sent() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        thread::spawn(move || {
            let mut streams = listener.incoming().map(Result::unwrap).peekable();
            streams.peek().unwrap().peek(&mut [0]).unwrap();
            thread::sleep(Duration::from_millis(400));
            for mut stream in streams {
                if stream.read(&mut [0; 100]).unwrap() > 0 {
                    stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\nok").unwrap();
                }
            }
        });
        // All fall due in the first 200 ms, and most of them find no idle connection.
        let (latencies, _) = send(address, &["GET / HTTP/1.1\r\n\r\n".into()], 1000, 200).unwrap();
        assert_eq!(latencies.len(), 200);
        assert!(latencies.iter().all(|latency| latency.as_millis() >= 200));
    }
}
