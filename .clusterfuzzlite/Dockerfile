FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends libboost-dev zip
COPY . $SRC/tamis
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/tamis
