# A tag such as v0.1.0 publishes the programs, the image and the chart.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  programs:
    strategy:
      matrix:
        include:
        # The C library of Ubuntu 22.04 is no newer than that of the image's base.
        - {platform: linux-amd64, runner: ubuntu-22.04}
        - {platform: linux-arm64, runner: ubuntu-22.04-arm}
        - {platform: darwin-amd64, runner: macos-15-intel}
        - {platform: darwin-arm64, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
    - run: cargo install --locked --path api/cli --root out
    - name: Check that the tag is the program's version
      run: test "$(out/bin/wakegraph --version)" = "wakegraph ${GITHUB_REF_NAME#v}"
    - name: Pack
      run: |
        cp LICENSE out/bin
        tar -czf "wakegraph-$GITHUB_REF_NAME-$PLATFORM.tar.gz" -C out/bin wakegraph kubectl-wakegraph LICENSE
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.platform }}
        path: "*.tar.gz"
        if-no-files-found: error

  publish:
    needs: programs
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - uses: actions/download-artifact@v5
      with: {path: dist, merge-multiple: true}
    - name: Choose the names
      run: |
        cat >>"$GITHUB_ENV" <<END
        VERSION=${GITHUB_REF_NAME#v}
        IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}
        CHARTS=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts
        END

    # The last stage runs nothing, so another architecture needs no emulation.
    - name: Build the image from the same programs
      run: |
        for arch in amd64 arm64; do
          mkdir -p "$RUNNER_TEMP/$arch/out/bin"
          tar -xzf "dist/wakegraph-$GITHUB_REF_NAME-linux-$arch.tar.gz" -C "$RUNNER_TEMP/$arch/out/bin"
          buildah build --platform "linux/$arch" --pull-always --file docs/deploy/Dockerfile \
            --build-context "build=$RUNNER_TEMP/$arch" --tag "wakegraph-$arch" --manifest wakegraph \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
        done
        podman run --rm --pull never localhost/wakegraph-amd64 --version
    - name: Pack the chart
      run: |
        sed -i "s|^  repository: wakegraph\$|  repository: $IMAGE|" api/chart/values.yaml
        helm lint --strict api/chart
        helm package api/chart --version "$VERSION" --app-version "$VERSION" --destination dist
    - name: Fill in the krew manifest
      run: |
        for platform in linux-amd64 linux-arm64 darwin-amd64 darwin-arm64; do
          sum=$(sha256sum "dist/wakegraph-$GITHUB_REF_NAME-$platform.tar.gz")
          export "SHA256_$(tr a-z- A-Z_ <<<"$platform")=${sum%% *}"
        done
        REPOSITORY=$GITHUB_REPOSITORY envsubst <api/cli/krew.yaml >dist/krew.yaml

    - name: Publish
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
        helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
        buildah manifest push --all wakegraph "docker://$IMAGE:$VERSION"
        helm push "dist/wakegraph-$VERSION.tgz" "$CHARTS"
        (cd dist && sha256sum wakegraph-* >SHA256SUMS)
        prerelease=false
        [[ $VERSION != *-* ]] || prerelease=true
        gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$prerelease"
