//! Running piglit's OpenCL tests, as Debian installs them, through `genlab exec`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gen_isa::{Isa, Type, Zebin};

const GENLAB: &str = env!("CARGO_BIN_EXE_genlab");
const ROOT: &str = "/usr/lib/x86_64-linux-gnu/piglit";

/// What `iga64` calls each device.
const IGA_PLATFORMS: [(&str, &str); 4] =
    [("skl", "9"), ("tgllp", "12p1"), ("dg2", "12p71"), ("bmg", "2")];

/// Each group's name, and the folder of files for `cl-program-tester` that it stands for.
const FILE_GROUPS: [(&str, &str); 3] = [
    ("execute", "tests/cl/program/execute"),
    ("generated", "generated_tests/cl"),
    ("build", "tests/cl/program/build"),
];

/// `docs/opencl.md` gives the cause of each.
const KNOWN_FAILURES: [&str; 9] = [
    "cl-api-get-command-queue-info",
    "cl-api-get-device-info",
    "cl-api-get-extension-function-address-for-platform",
    "cl-custom-use-sub-buffer-in-kernel",
    "amdgcn-f16-inline-immediates.cl",
    "atomic_int64_cmpxchg-local.cl",
    "calls-struct.cl",
    "global-offset.cl",
    "include-directories.cl",
];

/// The same for what only genlab's compiler fails.
const KNOWN_OWN_FAILURES: [&str; 3] =
    ["cl-api-get-kernel-info", "cl-api-link-program", "amdgcn-f32-inline-immediates.cl"];

/// This declares doubles without asking whether the device has them.
const ASSUMES_DOUBLES: &str = "vector-data-types.cl";

/// These pass although a kernel of theirs goes out of bounds.
const KNOWN_OVERRUNS: [&str; 4] =
    ["/bswap.cl", "/clz-optimizations.cl", "/constant-load.cl", "/pyrit-wpa-psk.cl"];

pub struct Test {
    pub group: &'static str,
    /// A path from [`ROOT`]: a program, or a file for `cl-program-tester`.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Pass,
    Skip,
    /// It passed, although one of its kernels went out of bounds.
    Overrun,
    Fail,
    /// `genlab exec` would not run it.
    Refused,
    Crash,
}

/// Every test, in a fixed order.
pub fn tests() -> Vec<Test> {
    let is_api =
        |name: &String| name.starts_with("bin/cl-api-") || name.starts_with("bin/cl-custom-");
    let programs = files("bin").into_iter().filter(is_api);
    let mut tests: Vec<_> = programs.map(|name| Test { group: "api", name }).collect();
    for (group, folder) in FILE_GROUPS {
        let is_test = |name: &String| name.ends_with(".cl") || name.ends_with(".program_test");
        tests.extend(files(folder).into_iter().filter(is_test).map(|name| Test { group, name }));
    }
    tests
}

fn files(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).expect("piglit is installed");
    let mut names = Vec::new();
    for entry in entries.map(Result::unwrap) {
        let name = format!("{folder}/{}", entry.file_name().display());
        names.extend(if entry.path().is_dir() { files(&name) } else { vec![name] });
    }
    names.sort();
    names
}

impl Test {
    pub fn is_known_to_fail(&self, compiler: &str, device: &str) -> bool {
        let own = KNOWN_OWN_FAILURES.iter().filter(|_| compiler == "genlab");
        let lacks_doubles = Isa::of_device(device).is_some_and(|isa| !isa.has_type(Type::Df));
        let doubles = lacks_doubles.then_some(&ASSUMES_DOUBLES);
        KNOWN_FAILURES.iter().chain(own).chain(doubles).any(|name| self.name.ends_with(name))
    }

    pub fn is_known_to_overrun(&self) -> bool {
        // These copy eight elements of their input, which has seven.
        let copies_too_much =
            ["/vload-", "/vload_half-float-"].iter().any(|name| self.name.contains(name))
                && self.name.ends_with("-local.cl");
        copies_too_much || KNOWN_OVERRUNS.iter().any(|name| self.name.ends_with(name))
    }

    /// Gives the verdict, and all that the test printed.
    pub fn run(&self, options: &[String], cache: &Path) -> (Verdict, String) {
        let path = |name: &str| PathBuf::from(ROOT).join(name);
        let mut command = Command::new(GENLAB);
        command.arg("exec").args(options).arg("--").env("GENLAB_CACHE", cache);
        if self.group != "api" {
            command.arg(path("bin/cl-program-tester"));
        }
        let output = command.arg(path(&self.name)).current_dir(ROOT).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();

        // The status alone would not do, because a skip exits with 0.
        let last = text.lines().rev().find_map(|line| line.strip_prefix(r#"PIGLIT: {"result": ""#));
        let is_refusal =
            |line: &str| line.contains("genlab's compiler: ") && line.contains("is not supported");
        let verdict = match (last.and_then(|rest| rest.split('"').next()), output.status.code()) {
            (Some("pass"), Some(0)) => Verdict::Pass,
            (Some("pass"), Some(1)) => Verdict::Overrun,
            (Some("skip"), Some(0)) => Verdict::Skip,
            (Some(_), Some(0 | 1)) if text.lines().any(is_refusal) => Verdict::Refused,
            (Some(_), Some(0 | 1)) => Verdict::Fail,
            _ => Verdict::Crash,
        };
        (verdict, text)
    }
}

/// Disassembles each binary in a build cache with both tools. Gives the number of instructions, or
/// the first difference.
pub fn compare_with_iga64(cache: &Path) -> Result<usize, String> {
    let raw = tempfile::NamedTempFile::new().unwrap();
    let listing = |program: &Path, arguments: &[&str]| -> Vec<String> {
        let output = Command::new(program).args(arguments).arg(raw.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        let code = text.lines().filter_map(|line| line.split("//").next());
        let code = code.filter(|line| !line.ends_with(':'));
        code.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    };
    let mut instructions = 0;
    let paths = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "bin")) {
        // Branches are relative, so the kernels of a file can go through as one.
        let zebin = Zebin::read(&fs::read(&path).unwrap()).unwrap();
        let code = zebin.code().map(|(_, code)| code).collect::<Vec<_>>().concat();
        if code.is_empty() {
            continue;
        }
        fs::write(raw.path(), code).unwrap();
        let (device, iga64) = (zebin.isa.device(), genlab_toolchain::iga64(zebin.isa).unwrap());
        let (_, platform) = IGA_PLATFORMS.iter().find(|(name, _)| *name == device).unwrap();
        let ours = listing(GENLAB.as_ref(), &["disasm", "--device", device]);
        let theirs = listing(&iga64, &[&format!("-p={platform}"), "-d"]);
        let mut pairs = (0..ours.len().max(theirs.len())).map(|at| (ours.get(at), theirs.get(at)));
        if let Some((ours, theirs)) = pairs.find(|(ours, theirs)| ours != theirs) {
            return Err(format!("{}: {ours:?} is {theirs:?} to iga64", path.display()));
        }
        instructions += ours.len();
    }
    Ok(instructions)
}
