//! Launch files: reading, errors, writing, and agreement with Oclgrind.

use genlab_launch::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const HEAD: &str = "k.cl k\n4 2 1\n2 1 1\n";

fn parameter(type_name: &str, kind: ParameterKind) -> Parameter<'_> {
    Parameter { name: "p", type_name, kind }
}

fn resolve(text: &str, parameters: &[Parameter]) -> Result<Vec<HostArgument>, String> {
    LaunchFile::parse(text)
        .and_then(|file| file.resolve(parameters))
        .map_err(|error| error.to_string())
}

fn dumps(arguments: &[HostArgument], name: impl Fn(usize) -> String) -> String {
    let mut out = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        if let HostArgument::Buffer(buffer) = argument {
            buffer.format.dump(&mut out, &name(index), &buffer.bytes).unwrap();
        }
    }
    String::from_utf8(out).unwrap()
}

/// The type of a buffer, its entry, and the values that a dump of it shows.
const BUFFERS: &[(&str, &str, &str)] = &[
    ("int*", "<size=12> 1 -2\n010", "1 -2 10"),
    ("float4*", "<size=16 range=1:-0.25:0.25>", "1 0.75 0.5 0.25"),
    ("unsigned int*", "<size=8 fill=-1>", "4294967295 4294967295"),
    ("void*", "<size=2> 0 255", "0 255"),
    ("int*", "<size=3 char hex> -1 7f 0x5", "0xffffffff 0x7f 0x05"),
    ("short*", "<hex size=6 range=-1:1:1>", "0xffff 0x0000 0x0001"),
    ("uint*", "<size=12 range=4294967295:1:1>", "4294967295 0 1"),
    ("long*", "<size=8> -9223372036854775808", "-9223372036854775808"),
    ("ulong*", "<size=8 hex wo> ffffffffffffffff", "0xffffffffffffffff"),
    ("double*", "<size=40> 100000 1234567 1e-5 -0 .1", "100000 1.23457e+06 1e-05 -0 0.1"),
    ("double*", "<size=16 range=0.5:2:2.5>", "0.5 2.5"),
    ("float*", "<size=8 hex> 1.5 -2", "0x000001.5 0x000000-2"),
    ("int*", "<size=4 noinit>", "0"),
    ("int*", "<size=8 fill=1 wo fill=2 wo>", "2 2"),
    ("int*", "<size=12 hex> +0x1f-2+3", "0x0000001f 0xfffffffe 0x00000003"),
    // Only the last entry of a file may end so.
    ("float*", "<size=12> 1e-1-.5 2.5f", "0.1 -0.5 2.5"),
];

#[test]
fn entries_give_their_values() {
    for (type_name, entry, expected) in BUFFERS {
        let arguments =
            resolve(&format!("{HEAD}{entry}"), &[parameter(type_name, ParameterKind::Global)]);
        let dump = dumps(&arguments.unwrap(), |_| "p".into());
        let values: Vec<_> =
            dump.lines().filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
        assert_eq!(values.join(" "), *expected, "{entry}");
    }
}

#[test]
fn what_is_not_finite_dumps_as_in_c() {
    let bits = [0x7F80_0000_u32, 0xFF80_0000, 0x7FC0_0000, 0xFFC0_0000].map(u32::to_le_bytes);
    let mut out = Vec::new();
    Format { element: Element::Float, hex: false }
        .dump(&mut out, "p", bits.as_flattened())
        .unwrap();
    let expected =
        "\nArgument 'p': 16 bytes\n  p[0] = inf\n  p[1] = -inf\n  p[2] = nan\n  p[3] = -nan\n\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}

#[test]
fn the_signature_decides_what_an_entry_is() {
    let parameters = [
        parameter("struct S*", ParameterKind::Local),
        parameter("half*", ParameterKind::Constant),
        parameter("uchar3", ParameterKind::Value(4)),
    ];
    let arguments =
        resolve(&format!("{HEAD}<size=64>\n<null>\n<size=3> 1 2 3 ignored"), &parameters);
    let value =
        HostArgument::Value(vec![1, 2, 3, 0], Format { element: Element::Uchar, hex: false });
    assert_eq!(arguments.unwrap(), [HostArgument::Local(64), HostArgument::Null, value]);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let parameters = [parameter("int*", ParameterKind::Global)];
    let clean = format!("{HEAD}<size=8 dump>\n1 2\n");
    for variant in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', " # note\r"),
        clean.replace(' ', "\t"),
        clean.replace('\n', "# <note>\n\n"),
        clean.trim_end().into(),
        format!("\u{feff}{clean}\n# the end"),
    ] {
        let launch = |text| LaunchFile::parse(text).unwrap().launch().clone();
        assert_eq!(launch(&variant), launch(&clean));
        assert_eq!(resolve(&variant, &parameters), resolve(&clean, &parameters), "{variant:?}");
    }
}

#[test]
fn errors_give_their_place() {
    let parameters =
        [parameter("int*", ParameterKind::Global), parameter("int", ParameterKind::Value(4))];
    let error = |text: &str| resolve(text, &parameters).unwrap_err();
    assert_eq!(error(""), "1:1: expected the program's file, found nothing");
    assert_eq!(
        error("k.cl k 4 1 1\n3 1 1"),
        "2:1: work-group size 3 does not divide global size 4"
    );
    assert_eq!(error("k.cl k 65536 65536 17"), "1:20: a launch has at most 2^36 work-items");
    let five = format!("k.cl k 1 1 1 1 1 1{}", "\n<size=4000000000>".repeat(5));
    assert_eq!(error(&five), "6:1: the arguments take more than 16 GiB");
    assert!(error("k.cl k 4 0 1").starts_with("1:10: expected three numbers from 1"));
    for (entries, expected) in [
        ("7", "4:1: expected an argument such as `<size=4> 1`, found `7`"),
        ("<size=4\n>", "4:1: this header has no `>` on its line"),
        ("<size = 4>", "4:2: write `size=VALUE`, with no spaces"),
        ("<size=4 é dmup>", "4:9: unknown option `é`"),
        (
            "<size=99999999999>",
            "4:7: expected a size in bytes, at most 4294967295, found `99999999999`",
        ),
        ("<int uint>", "4:6: a header takes only one of the types"),
        ("<null>", "4:7: argument `p` of `k` is missing"),
        ("<null> <null>\n<null>", "5:1: too many arguments: `k` takes 2"),
        ("<fill=1> <>", "4:1: argument `p`: `size=BYTES` is missing"),
        ("<size=6> <>", "4:1: argument `p`: 6 bytes are not a whole number of `int`"),
        ("<size=4> 2.5 <>", "4:10: argument `p`: expected a value of type `int`, found `2.5`"),
        ("<size=8> 1,2 <>", "4:10: argument `p`: expected a value of type `int`, found `1,2`"),
        ("<ro wo>", "4:5: a header takes only one of `ro` and `wo`"),
        ("<size=8> 1 <>", "4:1: argument `p`: expected 2 values, found 1"),
        ("<size=4> 1 2 <>", "4:12: argument `p`: expected 1 values, found more"),
        (
            "<size=4> 2147483648 <>",
            "4:10: argument `p`: expected a value of type `int`, found `2147483648`",
        ),
        (
            "<size=4 float fill=nan> <>",
            "4:20: argument `p`: expected a value of type `float`, found `nan`",
        ),
        (
            "<size=8 range=0:1:2> <>",
            "4:15: argument `p`: the range has 3 values, but the size holds 2",
        ),
        (
            "<size=8 range=0:0:0> <>",
            "4:15: argument `p`: the range has NaN values, but the size holds 2",
        ),
        ("<null dump> <>", "4:1: argument `p`: `null` takes neither `size` nor `dump`"),
        ("<null>\n<size=4 dump> 1", "5:1: argument `p`: `dump` is for buffers"),
        ("<null>\n<size=2 short> 1", "5:1: argument `p`: `int` takes 4 bytes, not 2"),
    ] {
        assert_eq!(error(&format!("{HEAD}{entries}")), expected);
    }
}

#[test]
fn long_lines_are_read_and_endless_entries_refused() {
    let parameters = [parameter("int*", ParameterKind::Global)];
    let long = format!("{HEAD}<size=4{}> 7{}", " dump".repeat(100_000), " x".repeat(200_000));
    assert_eq!(
        resolve(&long, &parameters),
        resolve(&format!("{HEAD}<size=4 dump> 7"), &parameters)
    );
    let endless = format!("{HEAD}{}", "<>\n".repeat(70_000));
    assert_eq!(
        resolve(&endless, &parameters).unwrap_err(),
        "65540:1: there are more than 65536 arguments"
    );
}

/// A dumped buffer of random bits in every format.
fn random_buffers(seed: u64) -> Vec<HostArgument> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let formats =
        Element::ALL.iter().flat_map(|&element| [false, true].map(|hex| Format { element, hex }));
    let buffer = |format: Format| {
        let bytes = (0..rng.random_range(1..20) * format.element.bytes()).map(|_| rng.random());
        HostArgument::Buffer(Buffer::new(bytes.collect(), format, true))
    };
    formats.map(buffer).collect()
}

fn launch(program: &str) -> Preamble {
    Preamble {
        program: program.into(),
        kernel: "k".into(),
        global_size: [4, 2, 1],
        group_size: [2, 1, 1],
    }
}

#[test]
fn written_files_read_back_bit_for_bit() {
    let bytes = |arguments: &[HostArgument]| -> Vec<Vec<u8>> {
        let bytes = |argument: &HostArgument| match argument {
            HostArgument::Buffer(buffer) => buffer.bytes.clone(),
            other => panic!("{other:?}"),
        };
        arguments.iter().map(bytes).collect()
    };
    for seed in 0..200 {
        let name = ["my #1 kernel.cl", "\u{feff}", "", "a\"b"][seed as usize % 4];
        let (launch, arguments) = (launch(name), random_buffers(seed));
        let text = launch.to_text(arguments.iter().map(|argument| ("a\n<b>", argument)));
        let file = LaunchFile::parse(&text).unwrap();
        let read = file.resolve(&vec![parameter("S*", ParameterKind::Global); arguments.len()]);
        assert_eq!((file.launch(), bytes(&read.unwrap())), (&launch, bytes(&arguments)));
    }
}

#[test]
fn damaged_files_never_panic() {
    let entries: Vec<_> = BUFFERS.iter().map(|(_, entry, _)| *entry).collect();
    let parameters: Vec<_> =
        BUFFERS.iter().map(|(ty, ..)| parameter(ty, ParameterKind::Global)).collect();
    let clean: Vec<char> = format!("{HEAD}{}", entries.join("\n")).chars().collect();
    let noise: Vec<char> = "<>\"#=:-0é\n ".chars().collect();
    let mut rng = SmallRng::seed_from_u64(1);
    let refused = (0..5000).filter(|_| {
        let mut text = clean.clone();
        text[rng.random_range(0..clean.len())] = noise[rng.random_range(0..noise.len())];
        resolve(&String::from_iter(text), &parameters).is_err()
    });
    assert!(refused.count() > 2500);
}

#[test]
#[ignore = "needs oclgrind-kernel"]
fn oclgrind_reads_and_dumps_the_same() {
    let agree = |text: &str, types: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        let declared: Vec<_> =
            types.iter().zip(0..).map(|(ty, i)| format!("global {ty} p{i}")).collect();
        let kernel = format!("kernel void k({}) {{}}", declared.join(", "));
        std::fs::write(folder.path().join("k.cl"), kernel).unwrap();
        std::fs::write(folder.path().join("k.sim"), text).unwrap();
        let mut oclgrind = std::process::Command::new("oclgrind-kernel");
        let output = oclgrind.arg("k.sim").current_dir(&folder).output().expect("oclgrind-kernel");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let parameters: Vec<_> =
            types.iter().map(|ty| parameter(ty, ParameterKind::Global)).collect();
        let ours = dumps(&resolve(text, &parameters).unwrap(), |index| format!("p{index}"));
        assert_eq!(ours, String::from_utf8(output.stdout).unwrap());
    };
    let entries: Vec<_> =
        BUFFERS.iter().map(|(_, entry, _)| entry.replace('>', " dump>")).collect();
    let types: Vec<_> = BUFFERS.iter().map(|(ty, ..)| *ty).collect();
    agree(&format!("{HEAD}{}\n", entries.join("\n")), &types);
    for seed in 0..5 {
        let arguments = random_buffers(seed);
        let text = launch("k.cl").to_text(arguments.iter().map(|argument| ("p", argument)));
        agree(&text, &vec!["int*"; arguments.len()]);
    }
}

#[test]
fn a_value_is_never_taken_for_another() {
    let last = |type_name, bytes, entry: &str| {
        resolve(&format!("{HEAD}{entry}"), &[parameter(type_name, ParameterKind::Value(bytes))])
    };
    let wrong_integers = ["2.5", "1e-3", "1e3", "0x10", "1,5", "2-1", "4k", "2147483648", "-+1"];
    let wrong_floats = ["2,5", "1e39", "1e-50", "0x1p3", "1/3", "1.5.2"];
    for (type_name, values) in [("int", &wrong_integers[..]), ("float", &wrong_floats)] {
        for value in values {
            for (entry, place) in [
                (format!("<size=4> {value}"), "4:10:"),
                (format!("<size=4 fill={value}>"), "4:14:"),
                (format!("<size=4 range=1:{value}:1>"), "4:17:"),
            ] {
                let error = last(type_name, 4, &entry).unwrap_err();
                assert!(error.starts_with(place) && error.contains(value), "{entry}: {error}");
            }
        }
    }
    for (type_name, bytes, entry) in [
        ("int2", 8, "<size=8> 2.5"),
        ("int", 4, "<size=4> 1 2"),
        ("int", 4, "<size=4 fill=1> 2"),
        ("int", 4, "<size=8> 1 2"),
        ("int", 4, "<size=8 long> 5000000000"),
        ("int", 4, "<size=8 long> 3000000000"),
        ("float", 4, "<size=8 double> 2.5"),
    ] {
        assert!(last(type_name, bytes, entry).unwrap_err().starts_with("4:"), "{entry}");
    }
    for entry in ["<size=4> -2.0", "<size=4> -2L;", "<size=4> -2 // 3 is more", "<size=8 long> -2"]
    {
        let [HostArgument::Value(bytes, _)] = &last("int", 4, entry).unwrap()[..] else { panic!() };
        assert_eq!(bytes[..], (-2_i32).to_le_bytes(), "{entry}");
    }
}
