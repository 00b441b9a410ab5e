//! A compiler engineer's day: findings that are known, a finding's folder as an input, and comparing builds.

use serde_json::{Value, json};

use crate::common::{Folder, stderr, stdout};

const PLANTED: &str = "--inject if-flag-assumed";
const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpora/passes");

fn json_of(folder: &Folder, line: &str, status: i32) -> Value {
    let output = folder.run(line);
    assert_eq!(output.status.code(), Some(status), "{line}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn only_a_finding_that_is_not_known_fails_a_run() {
    let (folder, check) =
        (Folder::new(), format!("check {PLANTED} --count 10 --json --out night --known known"));
    for (known, is_known) in [
        ("dg2: wrong-result in if-opt\nskl: fault in if-opt", false),
        ("\u{feff}version 1\r\n# soon mended\r\n skl :  wrong-result in if-opt \r\n", true),
        ("*: wrong-result in if-opt", true),
    ] {
        folder.write("known", known);
        for line in [&check, "report night --json --known known --junit xml"] {
            assert_eq!(
                json_of(&folder, line, (!is_known).into())["findings"][0]["known"],
                is_known
            );
        }
        assert_eq!(String::from_utf8(folder.read("xml")).unwrap().contains("<failure"), !is_known);
    }
    // A known one does not end the search.
    let line = format!("check {PLANTED} --seed 9 --count 2 --max-findings 1 --json --known known");
    assert_eq!(json_of(&folder, &line, 0)["programs"], 2);
    folder.write("known", "\nwrong-result in if-opt");
    assert!(stderr(&folder.run(&check), 2).contains("known:2:1: expected DEVICE: SIGNATURE"));
}

#[test]
fn a_findings_folder_is_built_as_it_was_when_it_failed() {
    let folder = Folder::new();
    let report = json_of(&folder, &format!("check {PLANTED} --max-findings 1 --json"), 1);
    let (path, mark) =
        (report["findings"][0]["path"].as_str().unwrap(), &report["findings"][0]["marks"][0]);
    let text = |name: &str| String::from_utf8(folder.read(&format!("{path}/{name}"))).unwrap();
    let after = text("after.txt");
    let marked = after.lines().nth(mark["line"].as_u64().unwrap() as usize - 1).unwrap();
    let instruction = mark["instruction"].as_str().unwrap();
    assert!(marked.starts_with(instruction) && marked.contains("!! does not run"), "{marked}");
    assert!(
        text("finding.html")
            .contains(&format!("class=marked>{}", html_escape::encode_text(instruction)))
    );

    assert!(
        stdout(&folder.run(&format!("compile {path} --print-after if-opt {PLANTED}")))
            .contains(instruction)
    );
    let [wrong, right] = [PLANTED, ""].map(|bug| stdout(&folder.run(&format!("run {path} {bug}"))));
    let detail = report["findings"][0]["detail"].as_str().unwrap();
    let (_, held) = detail.split_once(" holds ").unwrap();
    let (held, _) = held.split_once(',').unwrap();
    assert!(wrong.contains(held) && !right.contains(held), "{detail}\n{wrong}{right}");
    folder.write("script", "disassemble");
    let script = std::fs::File::open(folder.path("script")).unwrap();
    assert!(
        stdout(&folder.command(&["debug", path]).stdin(script).output().unwrap())
            .contains("(8|M0)")
    );

    for (how, file) in [("", "whole"), ("--start-before if-opt", "resumed")] {
        stdout(&folder.run(&format!("compile {path} {how} -o {file}")));
    }
    assert_eq!(stdout(&folder.run("disasm whole")), stdout(&folder.run("disasm resumed")));
    let refusal = stderr(&folder.run(&format!("compile {path} --run-pass alias")), 2);
    assert!(refusal.contains("`alias` does not take a program of this form"), "{refusal}");
}

#[test]
fn compare_names_what_was_helped_hurt_and_lost() {
    let folder = Folder::new();
    let [ifs, strides] = ["small-ifs", "strides"].map(|name| format!("{CORPUS}/{name}.sim"));
    stdout(&folder.genlab(&["measure", &ifs, &strides, "-o", "with"]));
    stdout(&folder.genlab(&["measure", &ifs, &strides, "-o", "without", "--disable", "if-opt"]));
    for (files, changed, unchanged) in
        [("with without", "hurt", "helped"), ("without with", "helped", "hurt")]
    {
        let size = &json_of(&folder, &format!("compare --json {files}"), 0)["figures"][0];
        assert_eq!([&size["figure"], &size[changed][0]["kernel"]], ["code_instructions", &ifs]);
        assert_eq!(size[unchanged], json!([]));
    }
    assert!(
        stdout(&folder.run("compare with without"))
            .contains(&format!("code_instructions HURT: {ifs}: "))
    );

    stdout(&folder.genlab(&["measure", &ifs, "-o", "fewer"]));
    assert_eq!(json_of(&folder, "compare --json with fewer", 1)["lost"], json!([strides]));
    let cramped = folder.genlab(&["measure", &ifs, "-o", "cramped", "--grfs", "1"]);
    assert!(stderr(&cramped, 1).contains("is not measured"));
    assert!(stderr(&folder.run("compare with cramped"), 2).contains("no kernel in common"));
}

#[test]
fn measure_spares_the_programs_that_it_reads() {
    let (folder, program) = (Folder::new(), "gir 1 kernel k() { entry: return }");
    folder.write("k.gir", program);
    folder.write("k.sim", "k.gir k 1 1 1 1 1 1");
    assert!(stderr(&folder.run("measure . -o k.gir"), 2).contains("would replace an input"));
    assert_eq!(folder.read("k.gir"), program.as_bytes());
}
