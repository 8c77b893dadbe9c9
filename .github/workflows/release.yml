name: Release

# The tag is made here, because its commit holds the digests of what this run builds.
on:
  workflow_dispatch:
    inputs:
      version:
        description: The new tag, such as v1.2.3
        required: true

permissions:
  contents: write
  packages: write

concurrency: release

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      VERSION: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v6
      - name: Check the version
        run: |
          [[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]
          existing=$(git ls-remote --tags origin "refs/tags/$VERSION")
          [[ -z $existing ]]
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache: false
      - run: go test ./...
      - run: bash scripts/archive "$VERSION" dist

      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Publish the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker buildx build --push --platform linux/amd64,linux/arm64 --build-arg "VERSION=$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$image:$VERSION" --metadata-file "$RUNNER_TEMP/image.json" .
          digest=$(jq -er '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          bash scripts/pin "$image@$digest" dist/checksums.txt "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION"

      - name: Tag the pinned commit and publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add action.yml action/host/release.txt
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m "Release $VERSION"
          git push origin "HEAD:refs/tags/$VERSION"
          gh release create "$VERSION" --verify-tag --generate-notes dist/*
