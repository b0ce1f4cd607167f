# Written by `make compose-files`; do not edit.
#
# This is a copy, for reading, of what `make up` runs by default. The file that
# runs is written beside the folders that it mounts, which hold keys. It differs
# only in the user, and in a suffix to "dataprism" in the deployment's name.
#
# The network A--B joins the caller A to B, and has no other member. Only the
# networks named A--host and A--outside have a route to the host.
services:
  audit:
    container_name: dataprism-audit
    image: dataprism-audit:local
    command: [serve, audit, --config, /service/config.yaml]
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
      dataprism.role: audit
    volumes:
    - ./audit:/service:ro
    - ./audit/log:/service/log
    - ./audit/checkpoints:/service/checkpoints
    dns: [127.0.0.1]
    extra_hosts:
    - bus:10.213.0.35
    - witness:10.213.0.51
    networks:
      audit--bus:
        ipv4_address: 10.213.0.34
      audit--witness:
        ipv4_address: 10.213.0.50
  bus:
    container_name: dataprism-bus
    image: dataprism-bus:local
    command: [serve, bus, --config, /service/config.yaml]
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
      dataprism.role: bus
    volumes:
    - ./bus:/service:ro
    - ./bus/store:/service/store
    dns: [127.0.0.1]
    networks:
      audit--bus:
        ipv4_address: 10.213.0.35
      gateway--bus:
        ipv4_address: 10.213.0.131
      orchestrator--bus:
        ipv4_address: 10.213.0.99
      privacy--bus:
        ipv4_address: 10.213.0.67
      reident--bus:
        ipv4_address: 10.213.0.179
  example:
    container_name: dataprism-example
    image: dataprism:local
    command: [serve, example, --config, /service/config.yaml]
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
      dataprism.role: source
    volumes:
    - ./example:/service:ro
    dns: [127.0.0.1]
    networks:
      orchestrator--example:
        ipv4_address: 10.213.0.83
  gateway:
    container_name: dataprism-gateway
    image: dataprism-gateway:local
    command: [serve, gateway, --config, /service/config.yaml]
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
      dataprism.role: gateway
    volumes:
    - ./gateway:/service:ro
    dns: [127.0.0.1]
    extra_hosts:
    - bus:10.213.0.131
    - privacy:10.213.0.147
    - orchestrator:10.213.0.163
    networks:
      gateway--bus:
        ipv4_address: 10.213.0.130
      gateway--orchestrator:
        ipv4_address: 10.213.0.162
      gateway--privacy:
        ipv4_address: 10.213.0.146
      ingress--gateway:
        ipv4_address: 10.213.0.243
  ingress:
    container_name: dataprism-ingress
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
      dataprism.role: client
    volumes:
    - ./ingress:/service:ro
    ports:
    - 127.0.0.1:8700:8700
    dns: [127.0.0.1]
    extra_hosts:
    - gateway:10.213.0.243
    networks:
      ingress--gateway:
        ipv4_address: 10.213.0.242
      ingress--host:
        ipv4_address: 10.213.0.2
  orchestrator:
    container_name: dataprism-orchestrator
    image: dataprism-orchestrator:local
    command: [serve, orchestrator, --config, /service/config.yaml]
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
      dataprism.role: orchestrator
    volumes:
    - ./orchestrator:/service:ro
    dns: [127.0.0.1]
    extra_hosts:
    - example:10.213.0.83
    - bus:10.213.0.99
    - privacy:10.213.0.115
    networks:
      gateway--orchestrator:
        ipv4_address: 10.213.0.163
      orchestrator--bus:
        ipv4_address: 10.213.0.98
      orchestrator--example:
        ipv4_address: 10.213.0.82
      orchestrator--privacy:
        ipv4_address: 10.213.0.114
  privacy:
    container_name: dataprism-privacy
    image: dataprism-privacy:local
    command: [serve, privacy, --config, /service/config.yaml]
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
      dataprism.role: privacy
    volumes:
    - ./privacy:/service:ro
    dns: [127.0.0.1]
    extra_hosts:
    - bus:10.213.0.67
    networks:
      gateway--privacy:
        ipv4_address: 10.213.0.147
      orchestrator--privacy:
        ipv4_address: 10.213.0.115
      privacy--bus:
        ipv4_address: 10.213.0.66
      reident--privacy:
        ipv4_address: 10.213.0.195
networks:
  audit--bus:
    name: dataprism-audit--bus
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.32/28
  audit--witness:
    name: dataprism-audit--witness
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.48/28
  gateway--bus:
    name: dataprism-gateway--bus
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.128/28
  gateway--orchestrator:
    name: dataprism-gateway--orchestrator
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.160/28
  gateway--privacy:
    name: dataprism-gateway--privacy
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.144/28
  ingress--gateway:
    name: dataprism-ingress--gateway
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.240/28
  ingress--host:
    name: dataprism-ingress--host
    driver_opts:
      com.docker.network.bridge.enable_ip_masquerade: 'false'
    ipam:
      config:
      - subnet: 10.213.0.0/28
  orchestrator--bus:
    name: dataprism-orchestrator--bus
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.96/28
  orchestrator--example:
    name: dataprism-orchestrator--example
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.80/28
  orchestrator--privacy:
    name: dataprism-orchestrator--privacy
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.112/28
  privacy--bus:
    name: dataprism-privacy--bus
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.64/28
  reident--bus:
    name: dataprism-reident--bus
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.176/28
  reident--privacy:
    name: dataprism-reident--privacy
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: 'true'
    ipam:
      config:
      - subnet: 10.213.0.192/28
