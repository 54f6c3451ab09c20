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
        "áo thun\t1 200\nmũ, nón\t1\nTotal\t1 201\n",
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
        &["dây điện 1,5", "dây điện 2,5", "dây điện 4"],
        &["giày size 38, 39, 40", "dép size 36, 37, 38"],
        &["áo a", "áo b", "word, excel", "bàn, ghế", "nồi, chảo", "quần"],
        &["word, excel", "bàn, ghế", "nồi, chảo", "quần"],
        &["excel", "word", "total"],
        &[],
    ] {
        assert_reads(&phrases.join("\n"), &phrases.iter().map(|&phrase| (phrase, 1.0)).collect::<Vec<_>>());
    }
    assert_reads("Keyword\nbàn,ghế\n\"mũ, nón\"\n", &[("bàn,ghế", 1.0), ("mũ, nón", 1.0)]);
}

#[test]
fn scores_are_found_and_notes_and_totals_are_not_phrases() {
    for file in [
        "Search term,Event count,Total users\náo a,1,7\náo z,900,5\n",
        "Từ khóa,Số lượt tìm kiếm,Tỷ lệ\náo a,1,5%\náo z,900,7%\n",
        "{\"query\":\"áo a\",\"num_searches\":1}\n{\"query\":\"áo z\",\"num_searches\":900}",
        "name,price,weight,sold\náo a,5,800,1\náo z,5,200,900\n",
        "Tên sản phẩm,Số lượng,Đã bán\náo a,800,1\náo z,2,900\n",
        "Name,Search report\nDate,2026-12-01\n\nTừ khóa,Lượt\náo a,1\náo z,900\n",
        "Sản phẩm, Đã bán, Giá\náo a, 1, 4\náo z, 900, 5\n",
        "keyword,count\nTotal,901\náo a,1\náo z,900\n",
        "keyword,count\náo a,1\náo z,900\nTổng số,901\n",
    ] {
        assert_reads(file, &[("áo a", 1.0), ("áo z", 900.0)]);
    }
    assert_reads("a,1\nb,\nc,\nz,900", &[("a", 1.0), ("b", 1.0), ("c", 1.0), ("z", 900.0)]);
    assert_reads("iphone 15,90\nốp,5", &[("iphone 15", 90.0), ("ốp", 5.0)]);
    assert_reads(
        "a\nb\t5\nc\nd\t2\ne\t3\nf\t4",
        &[("a", 1.0), ("b", 5.0), ("c", 1.0), ("d", 2.0), ("e", 3.0), ("f", 4.0)],
    );
    assert_reads("Total\t9\na\t8\nb\t7", &[("a", 8.0), ("b", 7.0), ("Total", 9.0)]);
}

#[test]
fn a_table_may_have_no_scores() {
    for file in [
        "keyword\náo xanh\nkeyword\nmũ\n",
        "keyword\n\"áo\nxanh\"\nmũ\n",
        "áo xanh,,\nmũ,,\n",
        ",name,category_id,Sale price\n0,áo xanh,7,100\n1,mũ,8,50\n",
        "name, brand\náo xanh, A\nmũ, B\n",
        "{\"id\":1,\"name\":\"áo xanh\",\"price\":5}\n{\"id\":2,\"name\":\"mũ\"}",
    ] {
        assert_reads(file, &[("áo xanh", 1.0), ("mũ", 1.0)]);
    }
    assert_reads("keyword\n\"mở\nmũ\n\"áo\"\n", &[("\"mở", 1.0), ("mũ", 1.0), ("áo", 1.0)]);
    assert_reads("phrase\ndây 1,5\ndây 2,5\n", &[("dây 1,5", 1.0), ("dây 2,5", 1.0)]);
}

#[test]
fn what_can_be_read_in_two_ways_is_refused() {
    for (file, message) in [
        ("query,n,share\na,5,1%\n", "line 1: the column \"n\" may hold"),
        ("{\"query\":\"a\",\"n\":900}", "line 1: the column \"n\" may hold"),
        ("name,price,weight\na,5,800\n", "line 1: the column \"weight\" may hold"),
        ("Name,Report\nDate,today\n\nQuery,n\na,1\nb,2\nc,3\n", "line 4: the column \"n\" may hold"),
        ("Hàng, Bán, Kho\na, 900, 5\nb, 1, 4\n", "line 1: \"Hàng, Bán, Kho\" looks like a row"),
        ("dây 1,5\ndây 2,5\n", "line 1: \"dây 1,5\" looks like a row"),
        ("áo\nword, excel\nbàn, ghế\n", "line 2: \"word, excel\" may be a header"),
        ("a\t1\nb\t2\nquery\tcount\nc\t3\n", "line 3: \"query\\tcount\" may be a header"),
        ("Báo cáo,,\nTừ khóa,,\náo a,,\n", "line 1: \"Báo cáo,,\" may be a title"),
        ("Top tháng 12\náo a\t1\náo z\t900\n", "line 1: \"Top tháng 12\" may be a title"),
        ("Danh sách\nTừ khóa\náo a\n", "line 1: \"Danh sách\" may be a title"),
        ("keyword,count\nTotal,5000\na,1\nb,900\n", "line 2: \"Total\" may be a row of totals"),
        ("keyword\na,1\nb,900\n", "line 2: \"a,1\" has more than 1"),
        ("keyword\n\"mở\ntv 24\"\n", "line 2: a quote"),
        ("a\t1.250\nb\t2\nc\t3\n", "line 1: the score \"1.250\" may have decimals"),
    ] {
        let error = read_with(file.as_bytes(), &Columns::default()).expect_err(file).to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// Quadratic work would take minutes.
#[test]
fn a_row_of_many_lines_takes_linear_time() {
    let file = format!("keyword,count\n\"a\n{}\"\n", "\",\"x\n".repeat(100_000));
    assert!(read_with(file.as_bytes(), &Columns::default()).unwrap_err().to_string().contains("more than 2 columns"));
}

#[test]
fn stray_quotes_and_usual_names_are_phrases() {
    assert_reads("name\t3\n\"mở\t2\ntv 24\"\t1\n", &[("name", 3.0), ("\"mở", 2.0), ("tv 24\"", 1.0)]);
}

#[test]
fn other_scores_show_what_a_mark_means() {
    assert_reads("a\t1.234\nb\t0.5\n", &[("a", 1.234), ("b", 0.5)]);
    assert_reads("a\t1.234\nb\t2.000.000\n", &[("a", 1234.0), ("b", 2e6)]);
    assert_reads("a\t12.100\nb\t880\n", &[("a", 12_100.0), ("b", 880.0)]);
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
