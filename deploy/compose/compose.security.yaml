# Written by `make compose-files`; do not edit.
#
# This is a copy, for reading, of what `make up` runs by default. The file that
# runs is written beside the folders that it mounts, which hold keys. It differs
# only in the user, and in a suffix to "dataprism" in the deployment's name.
#
# The network A--B joins the caller A to B, and has no other member. Only the
# networks named A--host and A--outside have a route to the host.
services:
  issuer:
    container_name: dataprism-issuer
    image: dataprism:local
    command: [serve, issuer, --config, /service/config.yaml]
    user: 65532:65532
    read_only: true
    cap_drop: [ALL]
    security_opt:
    - no-new-privileges:true
    mem_limit: 2g
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /dataprism, health, --config, /service/config.yaml]
      interval: 5s
      timeout: 10s
      start_period: 60s
    labels:
      dataprism.deployment: dataprism
      dataprism.role: issuer
    volumes:
    - ./issuer:/service:ro
    dns: [127.0.0.1]
    networks:
      reident--issuer:
        ipv4_address: 10.213.0.227
      security-ingress--issuer:
        ipv4_address: 10.213.1.35
  reident:
    container_name: dataprism-reident
    image: dataprism-reident:local
    command: [serve, --config, /service/config.yaml]
    user: 65532:65532
    read_only: true
    cap_drop: [ALL]
    security_opt:
    - no-new-privileges:true
    mem_limit: 2g
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /dataprism-reident, health, --config, /service/config.yaml]
      interval: 5s
      timeout: 10s
      start_period: 60s
    labels:
      dataprism.deployment: dataprism
      dataprism.role: reident
    volumes:
    - ./reident:/service:ro
    - ./reident/store:/service/store
    - ./reident/journal:/service/journal
    network_mode: service:reident-loopback
  reident-loopback:
    container_name: dataprism-reident-loopback
    image: dataprism-relay:local
    command: [compose, relay, --config, /service/config.yaml]
    user: 65532:65532
    read_only: true
    cap_drop: [ALL]
    security_opt:
    - no-new-privileges:true
    mem_limit: 2g
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /dataprism, health, --config, /service/config.yaml]
      interval: 5s
      timeout: 10s
      start_period: 60s
    labels:
      dataprism.deployment: dataprism
      dataprism.role: reident
    volumes:
    - ./reident-loopback:/service:ro
    dns: [127.0.0.1]
    extra_hosts:
    - bus:10.213.0.179
    - privacy:10.213.0.195
    - witness:10.213.0.211
    - issuer:10.213.0.227
    networks:
      reident--bus:
        ipv4_address: 10.213.0.178
      reident--issuer:
        ipv4_address: 10.213.0.226
      reident--privacy:
        ipv4_address: 10.213.0.194
      reident--witness:
        ipv4_address: 10.213.0.210
      security-ingress--reident:
        ipv4_address: 10.213.1.3
  security-ingress:
    container_name: dataprism-security-ingress
    image: dataprism-relay:local
    command: [compose, relay, --config, /service/config.yaml]
    user: 65532:65532
    read_only: true
    cap_drop: [ALL]
    security_opt:
    - no-new-privileges:true
    mem_limit: 2g
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /dataprism, health, --config, /service/config.yaml]
      interval: 5s
      timeout: 10s
      start_period: 60s
    labels:
      dataprism.deployment: dataprism
      dataprism.role: security-team
    volumes:
    - ./security-ingress:/service:ro
    ports:
    - 127.0.0.1:8701:8701
    - 127.0.0.1:8712:8712
    - 127.0.0.1:8702:8702
    dns: [127.0.0.1]
    extra_hosts:
    - reident:10.213.1.3
    - witness:10.213.1.19
    - issuer:10.213.1.35
    networks:
      security-ingress--host:
        ipv4_address: 10.213.0.18
      security-ingress--issuer:
        ipv4_address: 10.213.1.34
      security-ingress--reident:
        ipv4_address: 10.213.1.2
      security-ingress--witness:
        ipv4_address: 10.213.1.18
  witness:
    container_name: dataprism-witness
    image: dataprism-reident:local
    command: [witness, --config, /service/config.yaml]
    user: 65532:65532
    read_only: true
    cap_drop: [ALL]
    security_opt:
    - no-new-privileges:true
    mem_limit: 2g
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /dataprism-reident, health, --config, /service/config.yaml]
      interval: 5s
      timeout: 10s
      start_period: 60s
    labels:
      dataprism.deployment: dataprism
      dataprism.role: witness
    volumes:
    - ./witness:/service:ro
    - ./witness/store:/service/store
    dns: [127.0.0.1]
    networks:
      audit--witness:
        ipv4_address: 10.213.0.51
      reident--witness:
        ipv4_address: 10.213.0.211
      security-ingress--witness:
        ipv4_address: 10.213.1.19
networks:
  audit--witness:
    name: dataprism-audit--witness
    external: true
  reident--bus:
    name: dataprism-reident--bus
    external: true
  reident--issuer:
    name: dataprism-reident--issuer
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.224/28
  reident--privacy:
    name: dataprism-reident--privacy
    external: true
  reident--witness:
    name: dataprism-reident--witness
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.208/28
  security-ingress--host:
    name: dataprism-security-ingress--host
    driver_opts:
      com.docker.network.bridge.enable_ip_masquerade: 'false'
    ipam:
      config:
      - subnet: 10.213.0.16/28
  security-ingress--issuer:
    name: dataprism-security-ingress--issuer
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.1.32/28
  security-ingress--reident:
    name: dataprism-security-ingress--reident
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.1.0/28
  security-ingress--witness:
    name: dataprism-security-ingress--witness
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.1.16/28
