//! What each pass makes of the examples in `corpora/passes`. The first line of each names the passes
//! to show, and the second may name a device.

use std::fs;
use std::path::Path;

use gen_isa::{Isa, SimdWidth};
use genlab_compiler::{Options, Pass, Pipeline};

#[test]
fn examples() {
    let pipeline = Pipeline::standard();
    let mut options = Options { simd: Some(SimdWidth::Simd8), ..Options::default() };
    let folder =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora/passes")).unwrap();
    let paths: Vec<_> = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "gir")
        .collect();
    assert!(!paths.is_empty());
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let shown: Vec<&str> =
            text.lines().next().unwrap().strip_prefix("; show: ").unwrap().split(' ').collect();
        let device = text.lines().nth(1).unwrap().strip_prefix("; device: ");
        options.isa = device.map_or(Isa::default(), |name| Isa::of_device(name).unwrap());
        // These would otherwise rewrite an example before the pass that it is about.
        let rewriters = pipeline.passes()[..pipeline.position("structurize").unwrap()].iter();
        let is_optional = |name: &&str| pipeline.optimisations().any(|other| other == *name);
        let tidies = ["unroll", "merge-accesses", "reduce-strength"].contains(&shown[0]);
        let is_wanted = |name: &&str| {
            shown.contains(name)
                || *name == "dead-code"
                || tidies && ["promote", "simplify"].contains(name)
        };
        options.disabled =
            (rewriters.map(Pass::name).filter(is_optional).filter(|name| !is_wanted(name)))
                .map(str::to_owned)
                .collect();
        let mut listing = String::new();
        let outcome = pipeline.compile(text.parse().unwrap(), &options, |next, program| {
            for name in shown.iter().filter(|name| pipeline.position(name).unwrap() + 1 == next) {
                let text = format!("{}\n", program.titled(&format!("after {name}")));
                // How it is launched is the same for most.
                listing.extend(text.split_inclusive('\n').filter(|line| !line.starts_with("//|")));
            }
        });
        outcome.unwrap();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), listing);
    }
}
