ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/neutron/venv \
    UV_COMPILE_BYTECODE=1 \
    UV_LINK_MODE=copy \
    UV_PYTHON_DOWNLOADS=never
WORKDIR /src
RUN pip install --no-cache-dir uv==0.13.15
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN uv sync --locked --no-dev --no-install-project

# Only the files that install the toolchain, so that any other change leaves this slow stage cached.
FROM build AS toolchain
ARG NEUTRONCTL_RELEASES
ENV NEUTRONCTL_CACHE=/opt/neutron/cache
COPY crds/errors.py crds/
COPY stacks/toolchain stacks/toolchain
RUN /opt/neutron/venv/bin/python -c "from stacks.toolchain import ensure; ensure(print)"

FROM build AS package
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM ${PYTHON_IMAGE}
LABEL org.opencontainers.image.title="neutron-operator" \
      org.opencontainers.image.licenses="Apache-2.0"
ENV PATH=/opt/neutron/venv/bin:$PATH \
    NEUTRONCTL_CACHE=/opt/neutron/cache \
    HOME=/tmp \
    USER=neutron-operator
COPY --from=toolchain /opt/neutron/cache/toolchain /opt/neutron/cache/toolchain
COPY --from=package /opt/neutron/venv /opt/neutron/venv
USER 65532:65532
EXPOSE 8080 8081 9443
ENTRYPOINT ["neutronctl"]
CMD ["operator", "--state-dir=/tmp/state"]
