# Unpacks Intel's current ocloc, iga64 and drivers, and Mesa's, into the empty folder $1, from the Debian suite $2.
# apt checks the signatures. It keeps its state in that folder, so the system's packages stay as they are.
set -eu
cd "$1"

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror. On Debian, run \`apt-get update\` first." >&2
    exit 1
fi

mkdir -p apt/lists/partial apt/archives/partial root bin
touch apt/status
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" > apt/sources.list
compiler="intel-ocloc libigc2 libigdfcl2 libigc2-tools"
drivers="intel-opencl-icd libze-intel-gpu1 libze1 mesa-vulkan-drivers libvulkan1"
# With no package counted as installed, the tools bring all that they need, down to the C library.
for request in update "install --download-only --no-install-recommends --yes $compiler $drivers"; do
    # shellcheck disable=SC2086
    apt-get -qq -o Debug::NoLocking=true -o Dir::Cache="$PWD/apt" \
        -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::status="$PWD/apt/status" $request
done
for package in apt/archives/*.deb; do
    dpkg-deb --extract "$package" root
done
rm -r apt

# That C library needs its own loader. The scripts work wherever the folder is moved.
for loader in root/usr/lib/*/ld-linux*; do :; done
for tool in ocloc iga64; do
    for program in "root/usr/bin/$tool"*; do :; done
    cat > "bin/$tool" <<SCRIPT
#!/bin/sh
tools=\$0
[ ! -L "\$tools" ] || tools=\$(readlink -f "\$tools")
tools=\${tools%/*}/..
exec "\$tools/$loader" --library-path "\$tools/${loader%/*}" "\$tools/$program" "\$@"
SCRIPT
    chmod +x "bin/$tool"
done
bin/ocloc --version > /dev/null
