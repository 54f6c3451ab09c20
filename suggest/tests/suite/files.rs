//! Phrase files, as people save them.

use std::io::{self, Read};

use autocomplete_suggest::{Columns, FileError, read_phrases};
use proptest::prelude::*;

use crate::seeded;

fn read_with(file: impl Read, columns: &Columns) -> Result<Vec<(String, f64)>, FileError> {
    read_phrases(file, columns).map(|row| row.map(|row| (row.text, row.score))).collect()
}

#[track_caller]
fn assert_reads(file: &str, expected: &[(&str, f64)]) {
    let rows = read_with(file.as_bytes(), &Columns::default()).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    assert_eq!(rows.iter().map(|(text, score)| (text.as_str(), *score)).collect::<Vec<_>>(), expected, "{file:?}");
}

#[test]
fn every_layout_gives_the_same_rows() {
    for file in [
        "áo thun\t1200\nmũ, nón\t1\n",
        "\u{feff}áo thun\t1200\r\n\r\n\t\r\n mũ, nón \t\r\n",
        "áo thun\t1 200\rmũ, nón",
        "\"áo thun\"\t\"1200\"\t\n\"mũ, nón\"\t\"1\"\t\n",
        "Query\tCount\náo thun\t1.2e3\nQuery\tCount\nmũ, nón\t1\n",
        "phrase,score\náo thun,\"1,200.0\"\n\"mũ, nón\",\n,\n",
        "áo thun\t1,200\nmũ, nón\t1\nTotal\t1,201\n",
        "```tsv\n\"áo\nthun\"\t1200\nmũ, nón\t1\n```\n",
        "áo thun;1200\nmũ, nón;1\n",
        "sep=;\nTừ khoá;Lượt tìm kiếm\náo thun;1.200,00\nmũ, nón;1\n",
        "Keyword,,\nJanuary, all shops\n\nID, SEARCH_TERM, Hits\n7, áo thun, 1200\n8, \"mũ, nón\", 1\n",
        "name,notes,weight\n\"áo\nthun\",\"6\"\" wide,\n\nsoft\",1200\n\"mũ, nón\"\n",
        "{\"text\":\"áo thun\",\"score\":1200,\"id\":[7]}\n\n{\"text\":\"mũ, nón\"}",
        "{\"Query\":\"áo thun\",\"Count\":\"1200\"}\r\n{\"Query\":\"mũ, nón\",\"Count\":null}\r\n",
    ] {
        assert_reads(file, &[("áo thun", 1200.0), ("mũ, nón", 1.0)]);
    }
}

#[test]
fn a_plain_list_keeps_its_punctuation() {
    for phrases in [
        &["[Freeship] áo", "bàn, ghế", "loa 6\" x 9\"", "\"best\" laptop", "\"mở", "tv 24\"", "#1; a|b"][..],
        &["name, address labels", "tape", "keyword", "glue"],
        &["bàn, ghế", "mũ, nón", "giày, dép"],
        &["chai 1,5"],
        &[],
    ] {
        assert_reads(&phrases.join("\n"), &phrases.iter().map(|&phrase| (phrase, 1.0)).collect::<Vec<_>>());
    }
    assert_reads("Keyword\nbàn,ghế\n\"mũ, nón\"\n", &[("bàn,ghế", 1.0), ("mũ, nón", 1.0)]);
}

#[test]
fn stray_quotes_and_usual_names_are_phrases() {
    assert_reads("name\t3\n\"mở\t2\ntv 24\"\t1\n", &[("name", 3.0), ("\"mở", 2.0), ("tv 24\"", 1.0)]);
}

#[test]
fn other_scores_show_what_a_mark_means() {
    assert_reads("a\t1.234\nb\t0.5\n", &[("a", 1.234), ("b", 0.5)]);
    assert_reads("a\t1.234\nb\t2.000.000\n", &[("a", 1234.0), ("b", 2e6)]);
    let grouped = format!("{}b\t880\n", "a\t12,101\n".repeat(5));
    assert_reads(&grouped, &[&[("a", 12_101.0); 5][..], &[("b", 880.0)]].concat());
}

#[test]
fn columns_can_be_named() {
    let named = |text: &str, score: &str| Columns { text: Some(text.into()), score: Some(score.into()) };
    for file in ["name,Mặt hàng,count,n\nx,áo,9,2\n", r#"{"name":"x","Mặt hàng":"áo","count":9,"n":2}"#] {
        let read = |columns| read_with(file.as_bytes(), &columns).map_err(|error| error.to_string());
        assert_eq!(read(named("mat hang", "N")), Ok(vec![("áo".into(), 2.0)]));
        assert_eq!(read(named("Mặt hàng", "")), Ok(vec![("áo".into(), 1.0)]));
        assert!(read(named("Mặt hàng", "m")).unwrap_err().contains("no column \"m\""));
        assert!(read(named("m", "n")).is_err());
    }
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    let long = "á".repeat(1001);
    let cases: [(&[u8], &str); 18] = [
        (b"a\t1\n\nb\tmany\n", "line 3: the score \"many\" is not a number"),
        (b"a\t-1\n", "line 1: the score \"-1\""),
        (b"a\tNaN\n", "line 1: the score \"NaN\""),
        (b"a\t5\nb\t1.234\n", "line 2: the score \"1.234\" may have decimals or grouped thousands"),
        (b"a\t0.5\nb\t0,5\n", "line 2: the score \"0,5\" uses"),
        (b"a\ncaf\xe9\n", "line 2: \"caf\u{fffd}\" is not UTF-8"),
        (b"a\0b\0\n\0", "is not UTF-8"),
        (b"text,score\na,b,2\n", "line 2: \"a,b,2\" has more than 2 columns"),
        (b"text,score\n\"a,1\nb,2\n", "line 2: a quote"),
        (b"was,wie oft\na,1\nb,2\n", "if it is a header"),
        (b"id,ware\n1,a\n2,b\n", "line 1: \"id,ware\" looks like a row of a table"),
        (b"Report\n\na\t1\n", "line 1: \"Report\" may be a title"),
        (b"// note\n{\"text\":\"a\"}\n{\"text\":\"b\"}", "line 1: \"// note\" is not a JSON object"),
        (b"id,query,n\n1,a,5\n", "line 1: the column \"n\" may hold the scores"),
        (b"Report\n\nKeyword\na\n", "line 1: \"Report\" may be a title"),
        (b"[{\"text\":\"a\"}]", "no array"),
        (b"{\"text\":\"a\"}\n{\"txt\":\"b\"}", "line 2: "),
        (long.as_bytes(), "more than 1000 characters"),
    ];
    for (file, message) in cases {
        let error = read_with(file, &Columns::default()).expect_err(message);
        assert!(error.to_string().contains(message) && !error.is_io(), "{error}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    assert!(read_with(io::repeat(b'a'), &Columns::default()).unwrap_err().to_string().contains("longer than 1 MiB"));
}

#[test]
fn rows_are_streamed_until_a_read_fails() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let file = "áo\t1\n".repeat(5000);
    let rows: Vec<_> = read_phrases(file.as_bytes().chain(Broken), &Columns::default()).collect();
    assert_eq!(rows.len(), 5001);
    assert!(rows[5000].as_ref().is_err_and(|error| error.is_io() && error.line() == 5001));
}

const PIECES: &[&str] = &["text", "score", "á", "1", "234", ".", ",", ";", "\t", "\"", "\n", "\r", " ", "{", "}", ":"];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_file_is_safe(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30)) {
        for (text, score) in read_with(pieces.concat().as_bytes(), &Columns::default()).unwrap_or_default() {
            prop_assert!(!text.is_empty() && score.is_finite() && score >= 0.0);
        }
    }
}
