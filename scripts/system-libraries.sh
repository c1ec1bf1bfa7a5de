#!/bin/sh
# See to the two libraries that pip cannot install: Pango for the PDF, OpenMP for boosting.
# Installs them where that needs no password, and otherwise says what to run.
python=$1

present() { "$python" -c 'import weasyprint, lightgbm' >/dev/null 2>&1; }
# Without HarfBuzz-Subset the PDF is still written, but with a warning.
complete() {
    "$python" -c 'import lightgbm, weasyprint.text.ffi as f; assert f.harfbuzz_subset' >/dev/null 2>&1
}
complete && exit 0

if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] && as_root= || as_root='sudo -n'
    $as_root apt-get update -qq 2>/dev/null &&
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
            libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 libgomp1
elif command -v brew >/dev/null; then
    brew install pango libomp
fi
complete && exit 0

echo "reportgen needs system libraries that could not be installed here. Run:" >&2
"$python" -c 'from reportgen.system import install_line; print("   ", install_line())' >&2
present
