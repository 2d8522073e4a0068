//! The numbered pieces in which a session's downloads outlast an orderly stop.

use super::database::sql;
use super::{Claim, Store};
use crate::error::Result;

impl Store {
    pub async fn put_download_piece(&self, claim: &Claim, number: u32, piece: &[u8]) -> Result<()> {
        let put = claim.statement(format!(
            "INSERT INTO downloads (life, number, sealed_piece) SELECT life, $3, $4 {}
             ON CONFLICT (life, number) DO UPDATE SET sealed_piece = $4",
            self.claimed_row()
        ));
        self.write_claimed(put.bind(number).bind(self.seal.close(&place(claim, number), piece))).await
    }

    pub async fn download_piece(&self, claim: &Claim, number: u32) -> Result<Option<Vec<u8>>> {
        let select = sql("SELECT sealed_piece FROM downloads WHERE life = $1 AND number = $2");
        let found: Option<(Vec<u8>,)> = self.database.row(select.bind(&claim.life).bind(number)).await?;
        found.map(|(sealed,)| self.seal.open(&place(claim, number), &sealed)).transpose()
    }

    pub async fn delete_download_pieces(&self, claim: &Claim) -> Result<()> {
        let delete = format!("DELETE FROM downloads WHERE life IN (SELECT life {})", self.claimed_row());
        self.database.delete(claim.statement(delete)).await.map(drop)
    }
}

fn place(claim: &Claim, number: u32) -> String {
    claim.place(&format!("download {number}"))
}
