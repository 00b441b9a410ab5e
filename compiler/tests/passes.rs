//! What each pass makes of the examples in `corpora/passes`, whose first line names the passes to show.

use std::fs;
use std::path::Path;

use gen_isa::SimdWidth;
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
        // These would otherwise rewrite an example before the pass that it is about.
        let early = &pipeline.passes()[..pipeline.position("expand").unwrap()];
        let rewriters =
            early.iter().filter(|pass| pipeline.optimisations().any(|it| it == pass.name()));
        let tidies = ["unroll", "merge-accesses", "reduce-strength"].contains(&shown[0]);
        let is_wanted = |name: &&str| {
            shown.contains(name)
                || *name == "dead-code"
                || tidies && ["promote", "simplify"].contains(name)
        };
        options.disabled = (rewriters.map(Pass::name).filter(|name| !is_wanted(name)))
            .map(str::to_owned)
            .collect();
        let mut listing = String::new();
        let outcome = pipeline.compile(text.parse().unwrap(), &options, |next, program| {
            for name in shown.iter().filter(|name| pipeline.position(name).unwrap() + 1 == next) {
                listing += &format!("{}\n", program.titled(&format!("after {name}")));
            }
        });
        outcome.unwrap();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), listing);
    }
}
