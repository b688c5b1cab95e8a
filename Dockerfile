# Targets: cpu (the default) and gpu. See docs/deployment.md.

FROM python:3.14-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# The libraries get a layer of their own, so that a new release of Intake doesn't replace it.
FROM base AS requirements
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN pip install -c constraints.txt uv \
    && uv pip compile -q pyproject.toml -c constraints.txt --extra cpu --extra s3 -o cpu.txt \
    && uv pip compile -q pyproject.toml -c constraints.txt --extra gpu --extra s3 -o gpu.txt

FROM base AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY exporters exporters
COPY intake intake
RUN pip wheel --no-deps --wheel-dir dist .

FROM base AS runtime
# Further languages for Tesseract, such as "tesseract-ocr-ell tesseract-ocr-rus".
ARG TESSERACT_PACKAGES=""
RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr tini $TESSERACT_PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 intake \
    && useradd --uid 10001 --gid intake --home-dir /tmp --no-create-home intake \
    && install -d -o intake -g intake /data
WORKDIR /data
# tini reaps the Tesseract processes that a killed worker leaves behind.
ENTRYPOINT ["tini", "--", "intake"]
CMD ["serve"]

# The gpu extra brings CUDA and cuDNN as wheels. Only the driver comes from the host.
FROM runtime AS gpu
COPY --from=requirements /source/gpu.txt /requirements.txt
RUN pip install --no-deps --only-binary :all: -r /requirements.txt
RUN --mount=from=wheel,source=/source/dist,target=/dist pip install --no-deps /dist/*.whl
ENV INTAKE_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001

FROM runtime AS cpu
COPY --from=requirements /source/cpu.txt /requirements.txt
RUN pip install --no-deps --only-binary :all: -r /requirements.txt
RUN --mount=from=wheel,source=/source/dist,target=/dist pip install --no-deps /dist/*.whl
USER 10001:10001
