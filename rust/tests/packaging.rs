//! Checks, without compiling, that Cargo accepts the repository in each documented arrangement.
//! //tests/consumers has the tests that build them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Returns the standard output and standard error of a command that must succeed.
#[track_caller]
fn run_command(directory: impl AsRef<Path>, program: &str, arguments: &[&str]) -> (String, String) {
    let output = Command::new(program).args(arguments).current_dir(directory).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{program} {arguments:?} failed: {stderr}");
    (String::from_utf8(output.stdout).unwrap(), stderr)
}

fn write_file(path: PathBuf, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// Git checks out a symbolic link as a text file under core.symlinks=false, the default on Windows.
#[test]
fn repository_has_no_symbolic_link() {
    let (listing, _) = run_command(ROOT, "git", &["ls-files", "--stage"]);
    assert!(listing.contains("rust/Cargo.toml"));
    let links: Vec<_> = listing.lines().filter(|line| line.starts_with("120000")).collect();
    assert!(links.is_empty(), "{links:?}");
}

/// `cargo vendor` copies the files that `cargo package` lists.
#[test]
fn sys_package_has_every_source_and_no_other_directory() {
    let arguments = ["package", "--list", "--allow-dirty", "--exclude-lockfile", "--offline"];
    let (packaged, _) = run_command(ROOT, env!("CARGO"), &arguments);
    let (sources, _) = run_command(ROOT, "git", &["ls-files", "LICENSE", "kernels", "rust-sys"]);
    for path in sources.lines() {
        assert!(packaged.lines().any(|line| line == path), "{path} is not packaged");
    }
    for (directory, _) in packaged.lines().filter_map(|path| path.split_once('/')) {
        assert!(matches!(directory, "kernels" | "rust-sys"), "{directory} is packaged");
    }
}

#[test]
fn path_dependency_resolves_inside_a_workspace() {
    for edition in ["2021", "2024"] {
        let workspace = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("workspace_{edition}"));
        let checkout = workspace.join("third_party/tamis");
        for path in ["Cargo.toml", "rust/Cargo.toml"] {
            write_file(checkout.join(path), fs::read(Path::new(ROOT).join(path)).unwrap());
        }
        for path in ["rust/src/lib.rs", "rust/tests/against_arrow/main.rs"] {
            write_file(checkout.join(path), "");
        }
        write_file(workspace.join("src/main.rs"), "");
        let manifest = format!(
            r#"
            workspace = {{}}
            package = {{ name = "user", edition = "{edition}" }}
            dependencies.tamis.path = "third_party/tamis/rust"
            "#
        );
        write_file(workspace.join("Cargo.toml"), manifest);

        let (tree, diagnostics) = run_command(&workspace, env!("CARGO"), &["tree", "--offline"]);
        assert!(tree.contains("tamis-sys"), "{tree}");
        assert!(!diagnostics.contains("warning"), "{diagnostics}");
    }
}
