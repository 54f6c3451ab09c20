//! `autocomplete serve`, and through it the read API.

use std::fs;

use tempfile::TempDir;

use crate::support::*;

const SAMPLE: &str = include_str!("../../examples/phrases.tsv");

fn start(phrases: &str, blocklist: &str, options: &[&str]) -> (Process, TempDir) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("phrases"), phrases).unwrap();
    fs::write(folder.path().join("blocklist"), blocklist).unwrap();
    let mut command = autocomplete();
    command.current_dir(&folder).args(["serve", "phrases", "--listen", "127.0.0.1:0", "--blocklist", "blocklist"]);
    (Process::start(command.args(options)), folder)
}

async fn shopper(process: &Process) -> Shopper {
    let log = until("the address", async || process.log(), |log| log.contains("/api")).await;
    Shopper::new(log[log.find("http://").unwrap()..log.find("/api").unwrap()].to_owned())
}

#[tokio::test]
async fn answers_as_the_contract_says_and_stops_on_a_signal() {
    let (mut process, _folder) = start(SAMPLE, "", &[]);
    let shopper = shopper(&process).await;
    let get = async |query: &str| send(http().get(format!("{}/api/v1/autocomplete?{query}", shopper.url))).await;

    let best = json!(["Áo thun nam", "Áo thun cotton", "Áo thun oversize"]);
    assert_eq!(get("q=ao%20th&limit=3").await, (200, json!({"query": "ao th", "suggestions": best})));
    assert_eq!(get("q=%C3%A1o+thun+nam&limit=1&highlight=true").await.1["highlights"][0][0][0], 0);
    assert_eq!(get("q=a").await, (200, json!({"query": "a", "suggestions": []})));
    assert_eq!(get("limit=3").await, (400, json!({"error": "the parameter q is missing"})));
    assert_eq!(get(&format!("q={}", "ầ".repeat(1001))).await.0, 400);
    assert_eq!(shopper.version().await, 1);
    for probe in ["healthz", "readyz"] {
        assert_eq!(status_of(&format!("{}/{probe}", shopper.url)).await, 200);
    }
    assert_eq!(metric(&shopper.url, "autocomplete_requests_total{outcome=\"refused\"}").await, 2.0);

    process.signal("TERM");
    assert_eq!(process.exit_code().await, Some(0));
}

#[tokio::test]
async fn reads_named_columns_and_a_blocklist_saved_on_windows() {
    let phrases = "sku,a,b\n1,mua súng,9\n2,mua vape,8\n3,mua bổ sung,7\n4,mua sách,10\n";
    let (process, _folder) =
        start(phrases, "\u{feff}súng\r\n\r\nVAPE\r\n", &["--text-column", "a", "--score-column", "b"]);
    assert_eq!(shopper(&process).await.ask("mua").await, ["mua sách", "mua bổ sung"]);
}

#[tokio::test]
async fn names_the_file_and_line_that_it_cannot_read() {
    let (mut process, _folder) = start("áo\t1\nquần\t2\nmũ\tnhiều\n", "", &[]);
    assert_eq!(process.exit_code().await, Some(1));
    assert!(process.log().starts_with("error: phrases: line 3"), "{}", process.log());
}
