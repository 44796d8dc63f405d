# For rattler-build. It packs an unpacked bundle, which `./dev bundle --conda` names in WARPGLASS_TREE.
package:
  name: warpglass
  version: ${{ env.get("WARPGLASS_VERSION") }}

source:
  path: ${{ env.get("WARPGLASS_TREE") }}
  use_gitignore: false

build:
  number: 0
  string: ${{ target_platform | replace("-", "_") }}_0
  script: cp -a bin lib share "$PREFIX"
  # The bundle is relocatable already, and the collector must not change where a program finds its libraries.
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28

tests:
  - script:
      - warpglass record --trace nvtx -o run -- true
      - warpglass stats run.wgr

about:
  summary: A profiler for CUDA programs
  license: Apache-2.0 AND LicenseRef-Third-Party-Notices
  license_file:
    - share/doc/warpglass/LICENSE
    - share/doc/warpglass/THIRD_PARTY_NOTICES.txt
