# One static binary and the public certificate authorities; build.sh prepares both.
FROM scratch AS dataprism
COPY ca-certificates.crt /etc/ssl/certs/
COPY dataprism /
USER 65532:65532
ENTRYPOINT ["/dataprism"]

FROM scratch AS dataprism-reident
COPY ca-certificates.crt /etc/ssl/certs/
COPY dataprism-reident /
USER 65532:65532
ENTRYPOINT ["/dataprism-reident"]
