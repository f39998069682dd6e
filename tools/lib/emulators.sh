# shellcheck shell=bash
# Emulators of Azure Blob Storage and Google Cloud Storage, on free loopback ports, with their data
# in memory. As in servers.sh, each is installed if it is missing, and is left alone if its variable
# is already set. Needs common.sh, packages.sh and servers.sh.

install_azurite() {
    local prefix=$TOOL_CACHE/azurite
    have azurite-blob && return
    have npm || install_packages npm
    say "installing Azurite from npm into $prefix"
    mkdir -p "$TOOL_CACHE/bin"
    quietly npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund azurite@3.35.0 &&
        ln -sf "$prefix/node_modules/.bin/azurite-blob" "$TOOL_CACHE/bin/"
}

install_gcs_emulator() {
    local prefix=$TOOL_CACHE/gcp-storage-emulator
    have gcp-storage-emulator && return
    install_packages python3-venv
    say "installing gcp-storage-emulator from PyPI into $prefix"
    mkdir -p "$TOOL_CACHE/bin"
    quietly /usr/bin/python3 -m venv "$prefix" &&
        quietly "$prefix/bin/pip" install gcp-storage-emulator==2026.7.19 &&
        ln -sf "$prefix/bin/gcp-storage-emulator" "$TOOL_CACHE/bin/"
}

local_curl() { curl --silent --show-error --noproxy '*' "$@"; }

# azure_sas KEY PERMISSIONS: prints a shared access signature for the whole account.
azure_sas() {
    local version=2019-12-12 expiry=2100-01-01 signature
    signature=$(printf '%s\n' tailrace "$2" b sco '' $expiry '' '' $version |
        openssl dgst -sha256 -hmac "$1" -binary | base64 | tr -d '\n' | jq -sRr @uri)
    echo "sv=$version&ss=b&srt=sco&sp=$2&se=$expiry&sig=$signature"
}

# Exports TEST_AZURE_ENDPOINT, of the account "tailrace"; its TEST_AZURE_KEY; and
# TEST_AZURE_WRITER_SAS and TEST_AZURE_READER_SAS. The account has a container named "box".
start_azurite() {
    local dir port key=a-key-for-tests-only
    [[ -z ${TEST_AZURE_ENDPOINT:-} ]] || return 0
    install_packages curl jq openssl
    if ! install_azurite; then
        skip "what needs Azurite" "azurite-blob is not on PATH, and npm did not supply it"
        return
    fi

    port=$(free_port)
    dir=$SCRATCH/azurite-$port
    say "starting Azurite on port $port"
    mkdir "$dir"
    export TEST_AZURE_ENDPOINT=http://127.0.0.1:$port/tailrace
    TEST_AZURE_KEY=$(printf %s $key | base64)
    TEST_AZURE_WRITER_SAS=$(azure_sas $key rwdlac)
    TEST_AZURE_READER_SAS=$(azure_sas $key rl)
    export TEST_AZURE_KEY TEST_AZURE_WRITER_SAS TEST_AZURE_READER_SAS
    env -C "$dir" AZURITE_ACCOUNTS="tailrace:$TEST_AZURE_KEY" azurite-blob --disableTelemetry --silent \
        --skipApiVersionCheck --inMemoryPersistence --blobHost 127.0.0.1 --blobPort "$port" \
        >"$dir/log" 2>&1 &
    at_exit stop_process $!
    await_server Azurite "$dir/log" local_curl --fail -X PUT -H 'Content-Length: 0' \
        "$TEST_AZURE_ENDPOINT/box?restype=container&$TEST_AZURE_WRITER_SAS"
}

# Exports TEST_GCS_ENDPOINT, which has a bucket named "box".
start_gcs_emulator() {
    local dir port
    [[ -z ${TEST_GCS_ENDPOINT:-} ]] || return 0
    install_packages curl
    if ! install_gcs_emulator; then
        skip "what needs a GCS emulator" "gcp-storage-emulator is not on PATH, and pip did not supply it"
        return
    fi

    port=$(free_port)
    dir=$SCRATCH/gcs-$port
    say "starting gcp-storage-emulator on port $port"
    mkdir "$dir"
    export TEST_GCS_ENDPOINT=http://127.0.0.1:$port
    env -C "$dir" gcp-storage-emulator start --host 127.0.0.1 --port "$port" --in-memory --quiet \
        --default-bucket box >"$dir/log" 2>&1 &
    at_exit stop_process $!
    await_server gcp-storage-emulator "$dir/log" local_curl --fail "$TEST_GCS_ENDPOINT/storage/v1/b/box"
}

# upload_to_emulators DIRECTORY PREFIX: copies files with plain names to "box" in each that runs.
upload_to_emulators() {
    local key
    while read -r key; do
        [[ -z ${TEST_AZURE_ENDPOINT:-} ]] || quietly local_curl --fail -H 'x-ms-blob-type: BlockBlob' \
            --upload-file "$1/$key" "$TEST_AZURE_ENDPOINT/box/$2/$key?$TEST_AZURE_WRITER_SAS"
        [[ -z ${TEST_GCS_ENDPOINT:-} ]] || quietly local_curl --fail --upload-file "$1/$key" \
            -H 'Content-Type: application/octet-stream' "$TEST_GCS_ENDPOINT/box/$2/$key"
    done < <(find "$1" -type f -printf '%P\n')
}
