# One image for the api, the worker and the trainer. Build it from the repository's root.
FROM python:3.11-slim-bookworm AS build

# Only torch comes from this index. PyPI's own build, for CUDA, is several gigabytes larger.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src

COPY constraints.txt ./
RUN python -m venv /opt/nordrain
RUN /opt/nordrain/bin/pip install --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX_URL" torch
COPY . ./
RUN /opt/nordrain/bin/pip install --constraint constraints.txt .


FROM python:3.11-slim-bookworm

# rasterio's wheel links to the system's libexpat, which the slim image lacks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/*
# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home nordrain && install --directory --owner nordrain /data
COPY --from=build /opt/nordrain /opt/nordrain

ENV PATH=/opt/nordrain/bin:$PATH NORDRAIN_DATA_DIR=/data NORDRAIN_HOST=0.0.0.0
# Compiling for CUDA needs a C compiler, which the image lacks.
ENV TORCH_COMPILE_DISABLE=1
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["nordrain", "serve"]
